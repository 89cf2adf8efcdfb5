// The save queue. An answer stays in the browser's storage until the server has acknowledged it.
// It holds ids, codes and flag comments, and never a response's text.
const BATCH = 100;
const RETRY_MS = 2000;
const TIMEOUT_MS = 20000;

const csrfToken = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";

function stored(prefix) {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
    return keys.sort().map((key) => [key, JSON.parse(localStorage.getItem(key))]);
  } catch {
    return [];
  }
}

export class Outbox {
  /** "signed-out" or "offline" after a failed exchange, else null. */
  trouble = null;
  /** False once the browser has refused to store an answer, which then lives only as long as this page. */
  durable = true;
  #busy = false;
  #retry = null;
  #stamp = 0;

  constructor({ url, owner, onReply, onChange }) {
    Object.assign(this, { url, owner, onReply, onChange, prefix: `omethi.unsaved.${owner}.` });
    // One key for each answer, so that two windows never overwrite each other's.
    this.answers = new Map(stored(this.prefix));
  }

  has(id) {
    return [...this.answers.values()].some((answer) => answer.id === id);
  }

  add(answer) {
    this.#stamp = Math.max(Date.now(), this.#stamp + 1);
    const key = `${this.prefix}${this.#stamp}.${answer.id}`;
    this.answers.set(key, answer);
    try {
      localStorage.setItem(key, JSON.stringify(answer));
    } catch {
      this.durable = false;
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
    const reply = await this.#exchange(answers);
    this.#busy = false;
    if (reply) {
      for (const [key] of batch) this.#forget(key);
      if (this.answers.size) this.send();
      this.onReply(reply, answers);
    } else {
      this.#retry = setTimeout(() => this.send(), RETRY_MS);
    }
    this.onChange();
  }

  #forget(key) {
    this.answers.delete(key);
    try {
      localStorage.removeItem(key);
    } catch {
      this.durable = false;
    }
  }

  async #exchange(answers) {
    try {
      const response = await fetch(this.url, {
        method: "POST",
        headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
        body: JSON.stringify({ owner: this.owner, answers }),
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const reply = response.ok ? await response.json() : null;
      const signedOut = response.type === "opaqueredirect" || [401, 403, 404].includes(response.status);
      this.trouble = reply ? null : signedOut ? "signed-out" : "offline";
      return reply;
    } catch {
      this.trouble = "offline";
      return null;
    }
  }
}
