// Puts a subsample's guide and code buttons on the page, and keeps those that it has fetched for use offline.
import { balanceCodes, byId } from "./view.js";

const RETRY_MS = 1500;
const TIMEOUT_MS = 20000;

export class Guides {
  #kept = new Map();
  #fetching = new Set();
  #failedAt = new Map();

  /** `onLoad` is told whether the guide differs from the one that the rater last had. */
  constructor({ base, onLoad, onFailure }) {
    Object.assign(this, { base, onLoad, onFailure });
  }

  /** The version on the page. */
  get version() {
    return byId("guide-body")?.dataset.version;
  }

  failed(subsample) {
    return this.#failedAt.has(subsample);
  }

  /** Show this subsample's guide, in its `newest` version if that is known. Returns false, and fetches it, if it is not here. */
  show(subsample, newest) {
    const kept = this.#kept.get(subsample);
    if (!kept || (newest && newest !== kept.body.dataset.version)) {
      this.#load(subsample);
      return false;
    }
    if (kept.body !== byId("guide-body")) {
      byId("guide").replaceChildren(kept.body);
      byId("codes").replaceChildren(...kept.codes);
      byId("guide").scrollTop = 0;
      balanceCodes();
    }
    return true;
  }

  async #load(subsample) {
    const resting = performance.now() - this.#failedAt.get(subsample) < RETRY_MS;
    if (resting || this.#fetching.has(subsample)) return;
    this.#fetching.add(subsample);
    const fetched = await this.#fetch(subsample);
    this.#fetching.delete(subsample);
    if (!fetched) {
      // The next exchange with the server brings another try.
      this.#failedAt.set(subsample, performance.now());
      this.onFailure();
      return;
    }
    this.#failedAt.delete(subsample);
    const { version, changed } = fetched.body.dataset;
    const before = this.#kept.get(subsample)?.body.dataset.version;
    this.#kept.set(subsample, fetched);
    this.onLoad({ subsample, version, changed: before ? before !== version : changed !== undefined });
  }

  async #fetch(subsample) {
    try {
      const since = this.#kept.get(subsample)?.body.dataset.version ?? "";
      const response = await fetch(`${this.base}guide/${subsample}/?since=${since}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const body = page.getElementById("guide-body");
      return body && { body, codes: [...page.getElementById("guide-buttons").children] };
    } catch {
      return null;
    }
  }
}
