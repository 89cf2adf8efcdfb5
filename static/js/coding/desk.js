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
  /** By subsample. It falls with every answer: the server's count rests at a check or a first of two codes. */
  left = {};
  #backlog = {};
  #last = null;

  constructor({ recent, today }) {
    Object.assign(this, { recent, today });
  }

  get card() {
    return this.earlier ?? this.marking ?? this.cards[0];
  }

  /** Note an answer to the response on screen and move on. Returns the entry for the save queue. */
  answer(action, details = {}) {
    const card = this.card;
    const entry = { id: card.id, action, ...details };
    if (action === "code") {
      if (!card.code) this.today += 1;
      entry.revision = card.revision += 1;
      card.code = details.code;
    }
    card.outcome = action;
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
  receive({ receipts, cards, guides, left }, answers, unsaved) {
    Object.assign(this, { guides, exhausted: cards.length === 0 });
    answers.forEach((answer, index) => this.#settle(answer, receipts[index]));
    // The response on screen stays even if its lease ended: a key on its way must not land on another.
    const kept = this.cards.slice(0, 1);
    this.cards = [...kept, ...cards.filter(({ id }) => id !== kept[0]?.id && !unsaved(id))];
    this.#count(left);
    this.#announce();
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
    if (receipt.refused || (receipt.code && receipt.code !== answer.code && latest)) {
      this.refusals.push({ reason: receipt.refused, text: card?.text ?? "" });
      if (latest) card.outcome = receipt.refused ? "refused" : "code";
    }
    if (latest && receipt.code) Object.assign(card, { code: receipt.code, revision: receipt.revision });
    if (card && receipt.guide_version && receipt.guide_version !== card.guide) {
      // It was coded under a guide that had already changed. The code is safe, and the rater looks again.
      this.guides[card.subsample] = receipt.guide_version;
      if (card.guide && card.mode === "coding") this.earlier ??= card;
    }
    const { feedback, result } = receipt;
    if (feedback && card) {
      this.notices.push({ kind: feedback.correct ? "right" : "wrong", ...feedback, given: card.code, text: card.text });
    }
    if (result) {
      this.notices.push({ kind: result.passed ? "passed" : result.attempts_left ? "retry" : "failed", ...result });
      this.recent = this.recent.filter(({ mode }) => mode !== "qualifying");
    }
  }

  /** Stop the rater before another item or another kind of work, where the same key means something else. */
  #announce() {
    const next = this.cards[0];
    if (!next || this.marking) return;
    const last = this.#last;
    if (last && last.subsample !== next.subsample) this.notices.push({ kind: "item", item: next.item });
    const sameItem = last?.subsample === next.subsample;
    if (next.mode !== (sameItem ? last.mode : "coding")) this.notices.push({ kind: next.mode });
    this.#last = next;
  }
}
