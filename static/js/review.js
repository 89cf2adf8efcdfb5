// Lets a lead settle the case on the page by the same keys that raters code with.
import { match, meaning } from "./coding/keys.js";

const form = document.getElementById("case");
const buttons = new Map([...form.querySelectorAll("[data-key]")].map((button) => [button.dataset.key, button]));
buttons.delete("");
const keys = [...buttons.keys()];
let typed = "";
let leaving = false;

function type(text) {
  typed = text;
  for (const [key, button] of buttons) button.classList.toggle("active", text !== "" && key.startsWith(text));
}

function press(element) {
  type("");
  element?.click();
}

document.addEventListener("keydown", (event) => {
  // A checkbox takes no text, so the keys go on working after one was ticked.
  const onCheckbox = event.target.matches("input[type=checkbox]");
  if (onCheckbox && event.key === "Enter") event.preventDefault();
  const { key, code, shiftKey, ctrlKey, metaKey, altKey } = event;
  const meant = meaning(onCheckbox ? { key, code, shiftKey, ctrlKey, metaKey, altKey, target: form } : event);
  // A held key, or one pressed while the next case loads, would settle a case that nobody has read.
  if (!meant || event.repeat || leaving) return;
  if (meant.command === "confirm" && !typed && event.target.closest("a, button, summary")) return;
  event.preventDefault();
  if (meant.symbol) {
    const { exact, longer } = match(typed + meant.symbol, keys);
    if (exact && !longer) press(buttons.get(typed + meant.symbol));
    else type(longer ? typed + meant.symbol : "");
  } else if (typed) {
    press(meant.command === "confirm" ? buttons.get(typed) : null);
  } else {
    press(document.querySelector(`[data-command~="${meant.command}"]`));
  }
});

addEventListener("submit", (event) => {
  if (event.target === form && leaving) event.preventDefault();
  leaving ||= !event.defaultPrevented;
});
addEventListener("pageshow", () => (leaving = false));
