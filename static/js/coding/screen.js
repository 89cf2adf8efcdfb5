// Joins the keys, the desk, the save queue and the view.
import { Desk } from "./desk.js";
import { Guides } from "./guides.js";
import { composing, Entry, meaning } from "./keys.js";
import { Outbox } from "./outbox.js";
import { isSecondPress } from "./presses.js";
import { byId, codeButtons, codeKeys, draw, drawSurroundings, drawTyping, FLAGGABLE } from "./view.js";
import { dialogs, watch } from "./window.js";

const { base } = byId("coding").dataset;
const start = JSON.parse(byId("start").textContent);
const asking = () => ({ dealt: desk.dealt });
const outbox = new Outbox({ url: `${base}sync/`, owner: start.owner, asking, onReply, onChange: update });
// While an earlier page's answers are unsaved, the server's list lacks them, and Back would open the wrong response.
const desk = new Desk({ ...start, recent: outbox.answers.size ? [] : start.recent });
const guides = new Guides({ base, onLoad, onFailure: update });
const entry = new Entry();
let stage = "waiting";
let shown = {};
let flagging = null;
let pagesDue = false;

function onReply(reply, answers) {
  desk.receive(reply, answers, (id) => outbox.has(id));
  pagesDue = reply.page.length > 0 || reply.preparing;
  if (!desk.card && desk.exhausted && !pagesDue) htmx.ajax("GET", `${base}idle/`, { source: "#idle", target: "#idle" }).catch(() => {});
  else byId("idle").replaceChildren();
}

function onLoad({ subsample, version, changed }) {
  desk.guides[subsample] = version;
  if (changed) desk.notices.push({ kind: "guide" });
  update();
}

function stageNow() {
  const { card } = desk;
  if (outbox.trouble === "removed") return "removed";
  const ready = card && guides.show(card.subsample, desk.guides[card.subsample]);
  if (desk.notices.length) return "notice";
  if (card) return ready ? "card" : guides.failed(card.subsample) ? "no-guide" : "waiting";
  return desk.exhausted ? "idle" : "waiting";
}

function update() {
  const { card } = desk;
  stage = stageNow();
  if (stage === "idle" && pagesDue && !outbox.answers.size && !desk.refusals.length) return location.replace(`${base}pages/`);
  draw(desk, stage);
  drawSurroundings(desk, outbox, stage === "card");
  const subject = { card, notice: desk.notices[0] }[stage];
  if (subject === shown.subject) return;
  shown = { subject, at: performance.now() };
  entry.clear();
  drawTyping(entry);
  // Focus must not rest on a button, where Enter would press it again for the next response.
  if (subject && !document.querySelector("dialog[open]")) byId(stage === "card" ? "reading" : "notice").focus({ preventScroll: true });
}

const canAnswer = () => stage === "card" && desk.card !== desk.marking;

function answer(action, details) {
  desk.card.guide = guides.version;
  outbox.add(desk.answer(action, details));
  update();
}

function giveCode({ dataset }) {
  if (canAnswer()) answer("code", { code: dataset.code, seconds: Math.round(performance.now() - shown.at) / 1000 });
}

/** Give the code of a key that has been typed whole, if one has. */
function typed(key) {
  drawTyping(entry);
  if (key) giveCode(codeButtons().find(({ dataset }) => dataset.key === key));
}

function move(change) {
  if (["notice", "removed"].includes(stage) || desk.marking) return;
  change();
  update();
}

const commands = {
  ...dialogs,
  back: () => (entry.begun ? typed(entry.erase(codeKeys())) : move(() => desk.step(1))),
  forward: () => move(() => desk.step(-1)),
  cancel: () => (entry.begun ? typed(entry.clear()) : move(() => (desk.earlier = null))),
  skip: () => canAnswer() && desk.card.mode === "coding" && !desk.earlier && answer("skip"),
  flag() {
    if (!canAnswer() || !FLAGGABLE.includes(desk.card.mode)) return;
    // A comment that was left unsent is kept for its own response only.
    if (flagging !== desk.card) byId("flag-form").reset();
    flagging = desk.card;
    byId("flag-dialog").showModal();
  },
  confirm() {
    if (stage === "notice") desk.notices.shift();
    else typed(entry.finish());
    update();
  },
  dismiss() {
    desk.refusals = [];
    update();
  },
};

document.addEventListener("keydown", (event) => {
  const meant = byId("use-keys").checked && meaning(event);
  if (!meant || (meant.command === "confirm" && !entry.begun && event.target.closest("a, button, summary"))) return;
  event.preventDefault();
  // A key that is held down must not code a run of responses.
  if (event.repeat) return;
  if (meant.command) commands[meant.command]();
  else if (canAnswer()) typed(entry.add(meant.symbol, codeKeys()));
});

byId("coding").addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (!pressed) return;
  const { command, code, recent } = pressed.dataset;
  // The dropped press has still taken the focus, and Enter would repeat it.
  if (isSecondPress(event) && command !== "back") byId("reading").focus({ preventScroll: true });
  else if (command) commands[command]();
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
  // With no response to take the focus, the closed box would keep it for a moment, and swallow the next key.
  byId("comment").blur();
});

watch(outbox);
update();
outbox.send();
