// Lets a lead settle the case on the page by the same keys that raters code with.
import { composing, Entry, meaning } from "./coding/keys.js";
import { drawTyping } from "./coding/view.js";

const form = document.getElementById("case");
const buttons = new Map([...form.querySelectorAll("[data-key]")].map((button) => [button.dataset.key, button]));
buttons.delete("");
const keys = [...buttons.keys()];
const entry = new Entry();
let leaving = false;

function drawEntry() {
  drawTyping(entry);
  for (const [key, button] of buttons) button.classList.toggle("active", entry.begun && key.startsWith(entry.typed));
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("textarea") && !composing(event)) return event.target.blur();
  // A checkbox takes no text, so the keys go on working after one was ticked.
  const onCheckbox = event.target.matches("input[type=checkbox]");
  if (onCheckbox && event.key === "Enter") event.preventDefault();
  const { key, code, shiftKey, ctrlKey, metaKey, altKey } = event;
  const meant = meaning(onCheckbox ? { key, code, shiftKey, ctrlKey, metaKey, altKey, target: form } : event);
  // A held key, or one pressed while the next case loads, would settle a case that nobody has read.
  if (!meant || event.repeat || leaving) return;
  if (meant.command === "confirm" && !entry.begun && event.target.closest("a, button, summary")) return;
  event.preventDefault();
  if (meant.symbol) buttons.get(entry.add(meant.symbol, keys))?.click();
  else if (!entry.begun) document.querySelector(`[data-command~="${meant.command}"]`)?.click();
  else if (meant.command === "confirm") buttons.get(entry.finish())?.click();
  else entry.clear();
  drawEntry();
});

addEventListener("submit", (event) => {
  leaving ||= !event.defaultPrevented;
});
addEventListener("pageshow", () => (leaving = false));
