// What is on a rater's desk: the responses to come, the recent ones, and messages to read first. No DOM here.
const RECENT = 20;

export class Desk {
  cards = [];
  notices = [];
  refusals = [];
  /** The recent response that is being corrected. */
  earlier = null;
  /** A practice response whose feedback is on its way. */
  marking = null;
  /** The server had nothing more at its last reply. */
  exhausted = false;
  guides = {};
  /** The items on which the rater is paused, each with the reason. */
  pauses = [];
  /** By subsample. It falls with every answer: the server's count rests at a check or a first of two codes. */
  left = {};
  #backlog = {};
  #last = null;
  #dealt = null;
  #toldOf = new Set();

  constructor({ recent, today }) {
    Object.assign(this, { recent, today });
  }

  /** The subsample of the last reply's responses. The server looks for pauses only when that changes. */
  get dealt() {
    return this.#dealt;
  }

  get card() {
    return this.earlier ?? this.marking ?? this.cards[0];
  }

  /** Note an answer to the response on screen and move on. Returns the entry for the save queue. */
  answer(action, details = {}) {
    const card = this.card;
    const entry = { id: card.id, item: card.item, at: Date.now(), action, ...details };
    if (action === "code") {
      if (!card.code) this.today += 1;
      entry.revision = card.revision += 1;
      entry.guide_version = card.guide;
      card.code = details.code;
    }
    Object.assign(card, { outcome: action, answeredHere: true });
    if (!this.earlier && card.mode === "coding" && action !== "skip") this.left[card.subsample] -= 1;
    if (!this.earlier) this.cards.shift();
    if (card.mode === "practice") this.marking = card;
    else if (!this.earlier) this.recent = [card, ...this.recent.filter(({ id }) => id !== card.id)].slice(0, RECENT);
    this.cards = this.cards.filter(({ id }) => id !== card.id);
    this.earlier = null;
    this.exhausted = false;
    this.#announce();
    return entry;
  }

  /** Move through the recent responses: 1 is back, and -1 past the newest returns to the queue. */
  step(by) {
    const index = this.recent.indexOf(this.earlier) + by;
    if (index < this.recent.length) this.earlier = this.recent[index] ?? null;
  }

  /** Take a reply. `unsaved` tells which responses were answered while it was on its way. */
  receive({ receipts, cards, guides, left, pauses, recent, today }, answers, unsaved) {
    Object.assign(this, { guides, exhausted: cards.length === 0, pauses: pauses ?? this.pauses });
    this.#dealt = cards[0]?.subsample ?? null;
    if (recent) this.#recall(recent, today);
    answers.forEach((answer, index) => this.#settle(answer, receipts[index]));
    // The response on screen stays even if its lease ended: a key on its way must not land on another.
    const kept = this.cards.slice(0, 1);
    this.cards = [...kept, ...cards.filter(({ id }) => id !== kept[0]?.id && !unsaved(id))];
    this.#count(left);
    this.#announce();
  }

  /** Take the server's list, which now holds the answers that an earlier page left unsaved. */
  #recall(recent, today) {
    const own = this.recent.filter((card) => card.answeredHere);
    this.recent = [...own, ...recent.filter(({ id }) => !own.some((card) => card.id === id))].slice(0, RECENT);
    this.earlier = this.recent.find(({ id }) => id === this.earlier?.id) ?? null;
    this.today = today;
  }

  #count(backlog) {
    for (const subsample of new Set(this.cards.map((card) => card.subsample))) {
      const waiting = backlog[subsample] ?? 0;
      const arrived = Math.max(waiting - (this.#backlog[subsample] ?? 0), 0);
      const inHand = this.cards.filter((card) => card.subsample === subsample && card.mode === "coding").length;
      this.left[subsample] = Math.max(Math.min((this.left[subsample] || 0) + arrived, waiting), inHand);
      this.#backlog[subsample] = waiting;
    }
  }

  #settle(answer, receipt) {
    const card = [this.marking, ...this.recent].find((one) => one?.id === answer.id);
    if (card && card === this.marking) this.marking = null;
    const latest = card && !(card.revision > answer.revision);
    const text = card?.text ?? receipt.text ?? "";
    if (receipt.refused || (receipt.code && receipt.code !== answer.code && latest)) {
      const { item, at, action, code } = answer;
      this.refusals.push({ reason: receipt.refused, text, item, at, action, code });
      if (latest && card.answeredHere && card.code && receipt.code === "") this.today -= 1;
      // A refused correction leaves the earlier code standing.
      if (latest) card.outcome = receipt.code ? "code" : "refused";
    }
    if (latest && "code" in receipt) Object.assign(card, { code: receipt.code, revision: receipt.revision });
    if (card && receipt.guide_version && receipt.guide_version !== card.guide) {
      // It was coded under a guide that had already changed. The code is safe, and the rater looks again.
      this.guides[card.subsample] = receipt.guide_version;
      if (card.guide && card.mode === "coding") this.earlier ??= card;
    }
    const { feedback, result } = receipt;
    if (feedback) {
      this.notices.push({ kind: feedback.correct ? "right" : "wrong", ...feedback, given: receipt.code, text });
    }
    if (result) {
      this.notices.push({ kind: result.passed ? "passed" : result.attempts_left ? "retry" : "failed", ...result });
      this.recent = this.recent.filter(({ mode }) => mode !== "qualifying");
    }
  }

  /** Stop the rater before another item or another kind of work, where the same key means something else. */
  #announce() {
    const [next, last] = [this.cards[0], this.#last];
    if (this.marking) return;
    const pause = next?.item !== last?.item && this.pauses.find(({ item }) => item === last?.item);
    if (pause && !this.#toldOf.has(pause.since)) {
      this.#toldOf.add(pause.since);
      this.notices.push({ kind: "paused", ...pause });
    }
    if (!next) return;
    const sameItem = last?.subsample === next.subsample;
    if (last && !sameItem) this.notices.push({ kind: "item", item: next.item });
    if (next.mode !== (sameItem ? last.mode : "coding") || (sameItem && next.attempt !== last.attempt)) {
      const kind = next.attempts > 1 && next.attempt >= next.attempts ? "last-attempt" : next.mode;
      this.notices.push({ kind, attempt: next.attempt, attempts: next.attempts });
    }
    this.#last = next;
  }
}
