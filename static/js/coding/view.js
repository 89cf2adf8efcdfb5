// Draws the desk. Every word comes from the template or from a user, and is only ever set as text.
const LONG_TEXT = 280;
const NARROWEST_CODE_PX = 136;
const clock = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "short", timeStyle: "short", numberingSystem: "latn" });
const digits = new Intl.NumberFormat(document.documentElement.lang, { numberingSystem: "latn" });

export const FLAGGABLE = ["coding", "pilot"];
export const byId = (id) => document.getElementById(id);
export const codeButtons = () => [...byId("codes").querySelectorAll("[data-code]")];
export const codeKeys = () => codeButtons().map(({ dataset }) => dataset.key);
const button = (command) => byId("moves").querySelector(`[data-command=${command}]`);

// A screen reader announces every write to a live region, also one that changes nothing.
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

/** Show those children of a group whose `data-when` names the state. */
export function choose(id, state) {
  for (const child of byId(id).querySelectorAll(":scope > [data-when]")) {
    child.hidden = !child.dataset.when.split(" ").includes(state);
  }
}

export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function drawSaving({ trouble, answers, durable }, { refusals }) {
  const waiting = Boolean(trouble && answers.size);
  choose("save-state", trouble ?? (answers.size ? "saving" : refusals.length ? "refused" : "saved"));
  byId("trouble").hidden = !trouble;
  choose("trouble", trouble);
  choose("keeping", !waiting ? null : !durable ? "page" : trouble === "removed" ? "removed" : "browser");
  // Answers that only this page holds would be lost by leaving it.
  byId("sign-in").target = durable ? "" : "_blank";
  byId("unsaved").hidden = !waiting;
  write(byId("unsaved-count"), digits.format(answers.size));
}

/** Spread the code buttons evenly over as few rows as they need. */
export function balanceCodes() {
  const buttons = codeButtons();
  const fitting = Math.max(Math.floor(byId("codes").clientWidth / NARROWEST_CODE_PX), 3);
  for (let rows = Math.ceil(buttons.length / fitting); rows > 0; rows -= 1) {
    const row = buttons.splice(0, Math.ceil(buttons.length / rows));
    for (const choice of row) choice.style.setProperty("--in-row", row.length);
  }
}

export function drawTyping({ state, typed }) {
  choose("typing", state);
  for (const key of byId("typing").querySelectorAll("[data-typed]")) write(key, typed.toUpperCase());
}

function drawCard(card, correcting) {
  const response = byId("response");
  if (response.dataset.id !== String(card.id)) {
    response.dataset.id = card.id;
    response.textContent = card.text;
    response.lang = byId("context").lang = card.language;
    response.classList.toggle("long", card.text.length > LONG_TEXT);
    byId("context").textContent = card.context;
    byId("context-line").hidden = card.context === "";
    byId("reading").scrollTop = 0;
  }
  choose("mode", card.mode);
  byId("correcting").hidden = !correcting;
  for (const choice of codeButtons()) choice.setAttribute("aria-current", choice.dataset.code === card.code);
}

function drawNotice(notice) {
  choose("notice", notice.kind);
  for (const field of byId("notice").querySelectorAll("[data-field]")) write(field, notice[field.dataset.field] ?? "");
}

/** Rebuild a list only when it has changed, so that the keyboard's place in it is kept. */
function drawList(list, rows, drawRow) {
  const drawn = JSON.stringify(rows);
  if (list.drawn !== drawn) list.replaceChildren(...rows.map((row, index) => create("li", {}, ...drawRow(row, index))));
  list.drawn = drawn;
}

function drawRecent({ recent, earlier }) {
  const list = byId("recent-list");
  byId("recent").hidden = recent.length === 0;
  const rows = recent.map((card) => ({ ...card, current: card === earlier }));
  drawList(list, rows, ({ code, outcome, text, language, current }, index) => {
    const word = list.dataset[outcome];
    const mark = create("bdi", { className: word ? "tag tag-warn" : "code" }, word ?? code);
    const row = create("button", { type: "button" }, mark, create("bdi", { lang: language }, text.slice(0, LONG_TEXT)));
    row.dataset.recent = index;
    row.setAttribute("aria-current", current);
    return [row];
  });
}

function drawRefusals({ refusals }) {
  const list = byId("refusal-list");
  byId("refusals").hidden = refusals.length === 0;
  drawList(list, refusals, ({ reason, text, item, at, action, code }) => [
    create("bdi", { className: "fw-semibold" }, item ?? ""),
    " ",
    text ? create("q", { dir: "auto" }, text.slice(0, 80)) : create("bdi", {}, at ? clock.format(at) : ""),
    " ",
    create("bdi", { className: code ? "code" : "tag" }, code ?? byId("recent-list").dataset[action]),
    create("div", {}, reason ?? list.dataset.overtaken),
  ]);
}

function drawPauses({ pauses }, atWork) {
  byId("pauses").hidden = pauses.length === 0 || !atWork;
  drawList(byId("pause-list"), pauses, ({ item, why }) => [create("bdi", { className: "fw-semibold" }, item), " ", why]);
}

export function drawItem(name, left) {
  write(byId("item-name"), name);
  byId("left-count").hidden = !left;
  write(byId("left"), digits.format(left ?? 0));
}

/** What both screens show around the responses. */
export function drawSurroundings(desk, outbox, atWork) {
  write(byId("today"), digits.format(desk.today));
  drawRecent(desk);
  drawRefusals(desk);
  drawPauses(desk, atWork);
  drawSaving(outbox, desk);
}

/** `stage` is "card", "notice", "idle", "waiting", "removed", or "no-guide" while a response's guide cannot be fetched. */
export function draw(desk, stage) {
  const { card, earlier, marking } = desk;
  const open = stage === "card" && card !== marking;
  choose("stage", stage);
  if (stage === "card") drawCard(card, Boolean(earlier));
  if (stage === "notice") drawNotice(desk.notices[0]);
  byId("guide").hidden = byId("answers").hidden = ["idle", "removed"].includes(stage) || !byId("guide-body");
  byId("guide").classList.toggle("changed", desk.notices[0]?.kind === "guide");
  byId("codes").disabled = !open;
  button("back").disabled = ["notice", "removed"].includes(stage) || Boolean(marking) || desk.recent.at(-1) === (earlier ?? undefined);
  button("cancel").hidden = !earlier;
  button("skip").disabled = !open || card.mode !== "coding" || Boolean(earlier);
  button("flag").disabled = !open || !FLAGGABLE.includes(card.mode);
  if (stage !== "waiting" && stage !== "no-guide") drawItem(card?.item ?? "", desk.left[card?.subsample]);
}
