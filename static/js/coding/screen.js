// Joins the keys, the desk, the save queue and the view.
import { Desk } from "./desk.js";
import { composing, match, meaning } from "./keys.js";
import { Outbox } from "./outbox.js";
import { byId, codeButtons, draw, drawSaving, drawTyping } from "./view.js";

const POLL_MS = 10_000;
// A rater who has walked away stops renewing their leases, which then return to the queue.
const AWAY_MS = 5 * 60_000;
const KEYS_OFF = "omethi.keys-off";

const { base } = byId("coding").dataset;
const start = JSON.parse(byId("start").textContent);
const desk = new Desk(start);
const outbox = new Outbox({ url: `${base}sync/`, owner: start.owner, onReply, onChange: () => drawSaving(outbox) });
const readGuides = new Map();
let stage = "waiting";
let typed = "";
let shown = {};
let flagging = null;
let loadingGuide = false;
let activeAt = Date.now();

function onReply(reply, answers) {
  desk.receive(reply, answers, (id) => outbox.has(id));
  if (!desk.card && desk.exhausted) htmx.ajax("GET", `${base}idle/`, { source: "#idle", target: "#idle" }).catch(() => {});
  else byId("idle").replaceChildren();
  update();
}

const guide = () => byId("guide-body")?.dataset ?? {};

/** Whether the guide beside this response is its own and the newest. If not, that one is fetched. */
function guideIsReady({ subsample }) {
  if (guide().subsample === String(subsample) && guide().version === (desk.guides[subsample] ?? guide().version)) return true;
  if (!loadingGuide) loadGuide(subsample);
  return false;
}

async function loadGuide(subsample) {
  loadingGuide = true;
  const before = byId("guide-body");
  // After a failure, the next reply from the server brings another try.
  await htmx.ajax("GET", `${base}guide/${subsample}/`, { source: "#guide", target: "#guide" }).catch(() => {});
  loadingGuide = false;
  if (byId("guide-body") === before) return;
  const { version, changed } = guide();
  if (readGuides.has(subsample) ? readGuides.get(subsample) !== version : changed !== undefined) desk.notices.push({ kind: "guide" });
  readGuides.set(subsample, (desk.guides[subsample] = version));
  byId("guide").scrollTop = 0;
  update();
}

function update() {
  const { card } = desk;
  const ready = card && guideIsReady(card);
  stage = desk.notices.length ? "notice" : ready ? "card" : !card && desk.exhausted ? "idle" : "waiting";
  draw(desk, stage);
  drawSaving(outbox);
  const subject = { card, notice: desk.notices[0] }[stage];
  if (subject === shown.subject) return;
  shown = { subject, at: performance.now() };
  type("");
  // Focus must not rest on a button, where Enter would press it again for the next response.
  if (subject && !document.querySelector("dialog[open]")) byId(stage === "card" ? "reading" : "notice").focus({ preventScroll: true });
}

const canAnswer = () => stage === "card" && desk.card !== desk.marking;

function answer(action, details) {
  desk.card.guide = guide().version;
  outbox.add(desk.answer(action, details));
  update();
}

function giveCode({ dataset }) {
  if (canAnswer()) answer("code", { code: dataset.code, seconds: Math.round(performance.now() - shown.at) / 1000 });
}

const buttonFor = (key) => codeButtons().find(({ dataset }) => key && dataset.key === key);

function type(keys) {
  const { exact, longer } = match(keys, codeButtons().map(({ dataset }) => dataset.key));
  typed = longer ? keys : "";
  if (keys && exact && !longer) return giveCode(buttonFor(keys));
  drawTyping(!keys ? null : exact ? "enter" : longer ? "more" : "unknown", keys);
}

function move(change) {
  if (stage === "notice" || desk.marking) return;
  change();
  update();
}

const commands = {
  back: () => (typed ? type(typed.slice(0, -1)) : move(() => desk.step(1))),
  forward: () => move(() => desk.step(-1)),
  cancel: () => (typed ? type("") : move(() => (desk.earlier = null))),
  skip: () => canAnswer() && desk.card.mode === "coding" && !desk.earlier && answer("skip"),
  help: () => byId("help-dialog").showModal(),
  items: () => byId("items-dialog").showModal(),
  flag() {
    if (!canAnswer() || desk.card.mode !== "coding") return;
    flagging = desk.card;
    byId("flag-dialog").showModal();
  },
  confirm() {
    if (stage === "notice") desk.notices.shift();
    else if (buttonFor(typed)) giveCode(buttonFor(typed));
    update();
  },
  dismiss() {
    desk.refusals = [];
    update();
  },
};

document.addEventListener("keydown", (event) => {
  const meant = byId("use-keys").checked && meaning(event);
  if (!meant || (meant.command === "confirm" && !typed && event.target.closest("a, button, summary"))) return;
  event.preventDefault();
  // A key that is held down must not code a run of responses.
  if (event.repeat) return;
  if (meant.command) commands[meant.command]();
  else if (canAnswer()) type(typed + meant.symbol);
});

byId("coding").addEventListener("click", ({ target }) => {
  const pressed = target.closest("button");
  if (!pressed) return;
  const { command, code, recent } = pressed.dataset;
  if (command) commands[command]();
  else if (code) giveCode(pressed);
  else if (recent) move(() => (desk.earlier = desk.recent[recent]));
});

byId("comment").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
  event.preventDefault();
  byId("send-flag").click();
});

byId("flag-form").addEventListener("submit", ({ submitter, target }) => {
  if (submitter === byId("send-flag")) {
    // A reply may have put another response on screen while the comment was typed.
    desk.earlier = desk.cards[0] === flagging ? null : flagging;
    answer("flag", { comment: byId("comment").value });
  }
  target.reset();
});

byId("use-keys").checked = !document.cookie.includes(`${KEYS_OFF}=1`);
byId("use-keys").addEventListener("change", ({ target }) => {
  document.cookie = `${KEYS_OFF}=${target.checked ? 0 : 1}; path=/; max-age=31536000; samesite=lax`;
});

for (const name of ["keydown", "pointermove", "focus"]) addEventListener(name, () => (activeAt = Date.now()));
addEventListener("online", () => outbox.send());
addEventListener("beforeunload", (event) => {
  const leavingToSignIn = outbox.trouble === "signed-out" && outbox.durable;
  if (outbox.answers.size && !leavingToSignIn) event.preventDefault();
});
setInterval(() => !document.hidden && Date.now() - activeAt < AWAY_MS && outbox.send(), POLL_MS);

update();
outbox.send();
