// Coding by groups: one key codes a page of like responses, after its exceptions have been marked.
// It shares the save queue, the guide and the exchange with the single screen, to which it hands over for singles.
import { Guides } from "./coding/guides.js";
import { Entry, meaning } from "./coding/keys.js";
import { Outbox } from "./coding/outbox.js";
import { isSecondPress } from "./coding/presses.js";
import { byId, choose, codeButtons, codeKeys, create, drawItem, drawSurroundings, drawTyping, write } from "./coding/view.js";
import { dialogs, watch } from "./coding/window.js";
import { DOUBLE_PRESS_MS } from "./forms.js";

const RECENT = 10;
const PREPARING_POLL_MS = 1000;
// Of the window's height. The rest lies under the bars, or was read just before.
const SCROLL_SHARE = 0.7;
// A row of letters for each code, and a column for each response.
const LETTERS = ["qwertyui", "asdfghjk", "zxcvbnml"];
const ASIDE_KEY = "p";
const ASIDE = Symbol("aside");

const { base } = byId("coding").dataset;
const start = JSON.parse(byId("start").textContent);
const outbox = new Outbox({ url: `${base}sync/`, owner: start.owner, asking: () => ({}), onReply, onChange: update });
const guides = new Guides({ base, onLoad, onFailure: update });
const entry = new Entry();
/** `page` is the one dealt, `earlier` a recent one that is being corrected, and `selected` a card of either. */
const desk = { page: null, earlier: null, selected: null, recent: outbox.answers.size ? [] : start.pages.map(pageOf), refusals: [], pauses: [], guides: {}, left: {}, today: start.today };
let [stage, preparing, over, guideChanged] = ["waiting", false, false, false];
let shown = {};
let codedAt = -Infinity;

function pageOf(cards) {
  const [{ subsample, item, language }] = cards;
  return summarised({ cards, subsample, item, language });
}

/** Give a page its commonest code, and mark the cards that have another. */
function summarised(page) {
  const counted = Object.values(Object.groupBy(page.cards, ({ code }) => code));
  page.code = counted.sort((one, other) => other.length - one.length)[0][0].code;
  page.text = page.cards.map(({ text }) => text).join(" · ");
  for (const card of page.cards) card.mark = card.code === page.code ? null : card.code;
  return page;
}

const current = () => desk.earlier ?? desk.page;

function onReply(reply, answers) {
  Object.assign(desk, { guides: { ...desk.guides, ...reply.guides }, left: reply.left, pauses: reply.pauses ?? desk.pauses });
  if (reply.today !== undefined) desk.today = reply.today;
  if (reply.pages && !desk.recent.some((page) => page.answeredHere)) Object.assign(desk, { recent: reply.pages.map(pageOf), earlier: null });
  answers.forEach((answer, index) => settle(answer, reply.receipts[index]));
  // The page on screen stays even if its lease ended: a key on its way must not land on another.
  if (!desk.page && reply.page.length && !reply.page.some(({ id }) => outbox.has(id))) {
    desk.page = pageOf(reply.page);
    desk.page.opensItem = desk.recent.length > 0 && desk.recent[0].subsample !== desk.page.subsample;
  }
  preparing = reply.preparing;
  over = !preparing && !reply.page.length;
  if (preparing) setTimeout(() => outbox.send(), PREPARING_POLL_MS);
}

function settle(answer, receipt) {
  const page = desk.recent.find(({ cards }) => cards.some(({ id }) => id === answer.id));
  const card = page?.cards.find(({ id }) => id === answer.id);
  const latest = card && !(card.revision > answer.revision);
  if (receipt.refused || (latest && receipt.code && receipt.code !== answer.code)) {
    desk.refusals.push({ ...answer, reason: receipt.refused, text: card?.text ?? receipt.text });
  }
  if (!latest) return;
  if (receipt.refused && !receipt.code) {
    desk.today -= 1;
    page.cards = page.cards.filter((one) => one !== card);
    if (!page.cards.length) desk.recent = desk.recent.filter((one) => one !== page);
    if (page === desk.earlier) desk.earlier = null;
  } else if (receipt.code) {
    Object.assign(card, { code: receipt.code, revision: receipt.revision });
  }
  if (page.cards.length && page !== desk.earlier) summarised(page);
  else if (receipt.code && receipt.code !== answer.code) card.mark = card.code === page.code ? null : card.code;
  // It was coded under a guide that had already changed. The codes are safe, and the rater looks again.
  if (page.guide && receipt.guide_version && receipt.guide_version !== page.guide) {
    desk.guides[page.subsample] = receipt.guide_version;
    desk.earlier ??= page;
  }
}

function onLoad({ subsample, version, changed }) {
  desk.guides[subsample] = version;
  guideChanged ||= changed;
  update();
}

const lettersAreFree = () => !/[a-z]/.test(codeKeys().join(""));
// Missing codes come last and are rare, so an item does not lose its letters for having one.
const marksAtOnce = () => lettersAreFree() && codeButtons().filter(({ dataset }) => !("missing" in dataset)).length <= LETTERS.length;

function drawRow(card, column) {
  const key = (letter) => (letter ? [create("kbd", { dir: "ltr", ariaHidden: "true" }, letter.toUpperCase())] : []);
  const choices = codeButtons().map(({ dataset }, row) => {
    const choice = create("button", { type: "button" }, create("bdi", {}, dataset.code), ...key(marksAtOnce() && LETTERS[row]?.[column]));
    choice.mark = dataset.code;
    return choice;
  });
  const row = byId("row").content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`[data-part=${name}]`);
  Object.assign(part("text"), { textContent: card.text, lang: card.language, id: `text-${card.id}` });
  Object.assign(part("context"), { textContent: card.context, lang: card.language }).parentElement.hidden = !card.context;
  Object.assign(part("aside"), { mark: ASIDE, hidden: Boolean(card.code) });
  part("choices").prepend(...key(lettersAreFree() && !marksAtOnce() && LETTERS[0][column]), ...choices);
  part("choices").setAttribute("aria-describedby", `text-${card.id}`);
  return Object.assign(row, { card });
}

function drawPage(page) {
  if (shown.cards !== page.cards || shown.guide !== guides.version) {
    byId("rows").replaceChildren(...page.cards.map(drawRow));
    if (shown.cards !== page.cards) scrollTo({ top: 0, behavior: "instant" });
    shown = { cards: page.cards, guide: guides.version, at: performance.now() };
    desk.selected = null;
    entry.clear();
    if (!document.querySelector("dialog[open]")) byId("reading").focus({ preventScroll: true });
  }
  for (const row of byId("rows").children) {
    row.ariaCurrent = row.card === desk.selected;
    row.classList.toggle("marked", Boolean(row.card.mark));
    for (const choice of row.querySelectorAll("button")) {
      choice.ariaPressed = choice.mark === row.card.mark;
      choice.ariaCurrent = choice.mark === row.card.code;
    }
  }
  for (const choice of codeButtons()) choice.ariaCurrent = choice.dataset.code === page.code;
  write(byId("page-size"), page.cards.length);
  write(byId("unmarked"), page.cards.filter(({ mark }) => !mark).length);
  drawItem(page.item, desk.left[page.subsample]);
  write(byId("next-item-name"), page.item);
  byId("next-item").hidden = !page.opensItem || Boolean(desk.earlier);
  byId("unread-rows").hidden = !shown.scrolledOn;
}

function update() {
  const page = current();
  if (!page && over && !outbox.answers.size && !desk.refusals.length) return location.replace(base);
  const ready = page && guides.show(page.subsample, desk.guides[page.subsample]);
  stage = outbox.trouble === "removed" ? "removed" : ready ? "page" : page && guides.failed(page.subsample) ? "no-guide" : preparing ? "preparing" : "waiting";
  choose("stage", stage);
  if (stage === "page") drawPage(page);
  byId("answers").hidden = stage !== "page";
  byId("guide").hidden = !byId("guide-body");
  byId("guide").classList.toggle("changed", guideChanged);
  byId("guide-changed").hidden = !guideChanged;
  byId("correcting").hidden = byId("cancel").hidden = !desk.earlier;
  byId("back").disabled = desk.recent.at(-1) === (desk.earlier ?? undefined);
  drawTyping(entry);
  drawSurroundings(desk, outbox, stage === "page");
}

/** Whether the page's end has been on screen. */
const readToEnd = () => (shown.read ||= byId("rows").getBoundingClientRect().bottom <= innerHeight + 1);

const entryFor = ({ id, item }) => ({ id, item, at: Date.now() });

/** Give one response its code. Returns the entry for the save queue. */
function codeCard(card, code, seconds) {
  if (!card.code) desk.today += 1;
  Object.assign(card, { code, revision: card.revision + 1 });
  return { ...entryFor(card), action: "code", code, revision: card.revision, seconds, page: card.page, guide_version: guides.version };
}

function codePage(code) {
  const page = current();
  // One key must not code responses that nobody has seen: those that have only just come, or lie further down.
  if (performance.now() - (desk.earlier ? codedAt : shown.at) < DOUBLE_PRESS_MS) return;
  if (!desk.earlier && !readToEnd()) {
    shown.scrolledOn = true;
    return scrollBy({ top: innerHeight * SCROLL_SHARE, behavior: "instant" });
  }
  codedAt = performance.now();
  const seconds = Math.round((codedAt - shown.at) / page.cards.length) / 1000;
  const answers = page.cards.flatMap((card) => {
    const given = card.mark ?? code;
    if (given === ASIDE) return { ...entryFor(card), action: "skip" };
    // The same code under a newer guide confirms it.
    if (given === card.code && (page.guide ?? guides.version) === guides.version) return [];
    return codeCard(card, given, seconds);
  });
  Object.assign(page, { cards: page.cards.filter((card) => card.code), guide: guides.version, answeredHere: true });
  if (page.cards.length) summarised(page);
  if (!desk.earlier) desk.recent = [...(page.cards.length ? [page] : []), ...desk.recent].slice(0, RECENT);
  desk[desk.earlier ? "earlier" : "page"] = null;
  guideChanged = false;
  outbox.add(...answers);
}

/** On an earlier page a mark is a correction. Held back for the page's code, it would be lost by leaving. */
function correct(card, code) {
  if (code === ASIDE) return;
  card.mark = code === desk.earlier.code ? null : code;
  if (code === card.code) return;
  desk.earlier.answeredHere = true;
  outbox.add(codeCard(card, code));
}

function mark(card, code) {
  if (card && desk.earlier) correct(card, code);
  else if (card) card.mark = card.mark === code ? null : code;
  desk.selected = null;
  // A mistyped letter must not leave a mark out of sight.
  byId("rows").children[current().cards.indexOf(card)]?.querySelector(".row-choices").scrollIntoView({ block: "nearest", behavior: "instant" });
}

function typed(key) {
  const code = codeButtons().find(({ dataset }) => key && dataset.key === key)?.dataset.code;
  if (code === undefined) return;
  if (desk.selected) mark(desk.selected, code);
  else codePage(code);
}

function select(index) {
  desk.selected = current().cards[index] ?? null;
  byId("rows").children[index]?.scrollIntoView({ block: "nearest" });
}

function press(symbol) {
  const row = lettersAreFree() ? LETTERS.findIndex((letters) => letters.includes(symbol)) : -1;
  const column = LETTERS[row]?.indexOf(symbol);
  if (row >= 0 && marksAtOnce() && codeButtons()[row]) mark(current().cards[column], codeButtons()[row].dataset.code);
  else if (row === 0) select(column);
  else if (symbol === ASIDE_KEY && lettersAreFree()) mark(desk.selected, ASIDE);
  else typed(entry.add(symbol, codeKeys()));
}

function open(page) {
  // Corrections may have made another code its commonest.
  if (desk.earlier) summarised(desk.earlier);
  desk.earlier = page ?? null;
}

function step(by) {
  const index = desk.recent.indexOf(desk.earlier) + by;
  if (index < desk.recent.length) open(desk.recent[index]);
}

const commands = {
  ...dialogs,
  back: () => (entry.begun ? entry.erase(codeKeys()) : step(1)),
  forward: () => step(-1),
  cancel: () => (entry.begun ? entry.clear() : desk.selected ? (desk.selected = null) : open(null)),
  confirm: () => stage === "page" && typed(entry.finish()),
  dismiss: () => (desk.refusals = []),
};
// The single screen's two letters are marks here.
const LETTER_OF = { skip: "s", flag: "f" };
const STEP_OF = { ArrowDown: 1, ArrowUp: -1 };

document.addEventListener("keydown", (event) => {
  if (!byId("use-keys").checked || event.target.closest("dialog")) return;
  const { command, symbol = LETTER_OF[command] } = meaning(event) ?? {};
  const by = stage === "page" && !event.target.closest("#guide") && STEP_OF[event.key];
  if (!(command || symbol || by) || (command === "confirm" && !entry.begun)) return;
  event.preventDefault();
  if (by) select(Math.min(Math.max(current().cards.indexOf(desk.selected) + by, 0), current().cards.length - 1));
  else if (event.repeat) return;
  else if (!symbol) commands[command]();
  else if (stage === "page") press(symbol);
  update();
});

byId("coding").addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (!pressed || (isSecondPress(event) && !pressed.mark && pressed.id !== "back")) return;
  const { command, code, recent } = pressed.dataset;
  if (command) commands[command]();
  else if (recent) open(desk.recent[recent]);
  // The second half of a double click would take the mark off again, or land on the next page.
  else if (pressed.mark && event.detail < 2 && performance.now() - codedAt > DOUBLE_PRESS_MS) mark(pressed.closest("li").card, pressed.mark);
  else if (code && stage === "page") codePage(code);
  update();
});

addEventListener("scroll", () => stage === "page" && readToEnd(), { passive: true });
watch(outbox);
update();
outbox.send();
