// The save queue. An answer stays in the browser's storage until the server has acknowledged it.
// It holds ids, codes and flag comments, and never a response's text.
import { csrfToken } from "../forms.js";

const BATCH = 100;
const RETRY_MS = 2000;
const TIMEOUT_MS = 20000;
// A proxy gives the last three when it cannot reach the server. A cleared cookie gives 403.
const TROUBLES = { 401: "other-user", 403: "signed-out", 404: "removed", 502: "offline", 503: "offline", 504: "offline" };

function stored(prefix) {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    return keys.sort().map((key) => [key, JSON.parse(localStorage.getItem(key))]);
  } catch {
    return [];
  }
}

export class Outbox {
  /** After a failed exchange, one of `TROUBLES` or "failing". Else null. */
  trouble = null;
  /** The keys of answers that the browser refused to store. */
  #unstored = new Set();
  /** The keys of answers that an earlier page left unsaved. */
  #inherited;
  #busy = false;
  #retry = null;
  #stamp = 0;

  /** `asking` gives what else to send with each request. */
  constructor({ url, owner, asking, onReply, onChange }) {
    Object.assign(this, { url, owner, asking, onReply, onChange, prefix: `omethi.unsaved.${owner}.` });
    // One key for each answer, so that two windows never overwrite each other's.
    this.answers = new Map(stored(this.prefix));
    this.#inherited = new Set(this.answers.keys());
  }

  /** Whether every unsaved answer would outlive this page. */
  get durable() {
    return this.#unstored.size === 0;
  }

  has(id) {
    return [...this.answers.values()].some((answer) => answer.id === id);
  }

  add(...answers) {
    for (const answer of answers) {
      this.#stamp = Math.max(Date.now(), this.#stamp + 1);
      const key = `${this.prefix}${this.#stamp}.${answer.id}`;
      this.answers.set(key, answer);
      try {
        localStorage.setItem(key, JSON.stringify(answer));
      } catch {
        this.#unstored.add(key);
      }
    }
    this.send();
  }

  /** Send what is unsaved, in order and one request at a time. The reply also brings the next responses. */
  async send() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    const batch = [...this.answers].slice(0, BATCH);
    const answers = batch.map(([, answer]) => answer);
    const reply = await this.#exchange({ answers, inherited: batch.some(([key]) => this.#inherited.has(key)) });
    this.#busy = false;
    if (reply) {
      for (const [key] of batch) this.#forget(key);
      this.onReply(reply, answers);
      if (this.answers.size) this.send();
    } else {
      this.#retry = setTimeout(() => this.send(), RETRY_MS);
    }
    this.onChange();
  }

  #forget(key) {
    this.answers.delete(key);
    this.#unstored.delete(key);
    try {
      localStorage.removeItem(key);
    } catch {
      // Without storage there is nothing to remove.
    }
  }

  async #exchange(body) {
    try {
      const response = await fetch(this.url, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
        body: JSON.stringify({ owner: this.owner, ...body, ...this.asking() }),
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const reply = response.ok ? await response.json() : null;
      const trouble = response.type === "opaqueredirect" ? "signed-out" : TROUBLES[response.status];
      this.trouble = reply ? null : (trouble ?? "failing");
      return reply;
    } catch {
      this.trouble = "offline";
      return null;
    }
  }
}
