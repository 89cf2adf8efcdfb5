// Small behaviours that any page asks for with a data attribute.
import { allowSending, maySend } from "./forms.js";

const closeMenus = (except) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (menu !== except) menu.open = false;
};

document.addEventListener("click", async ({ target }) => {
  closeMenus(target.closest("details.menu"));
  if (target.closest("[data-print]")) print();
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();

  const copy = target.closest("[data-copy]");
  if (copy) {
    const field = document.getElementById(copy.dataset.copy);
    field.select();
    // Without HTTPS there is no clipboard; the text is then left selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    copy.classList.add("copied");
  }

  const all = target.closest("[data-check-all]");
  if (all) {
    const boxes = [...all.form.querySelectorAll(`input[type=checkbox][name="${all.dataset.checkAll}"]`)];
    const checked = all.type === "checkbox" ? all.checked : boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = checked;
  }
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

// Forms with changes that were not sent. Nothing reloads or redraws the page over them unasked.
const edited = new Set();
const unsent = (except) => [...edited].filter((form) => form.isConnected && form !== except);
const TYPED = "textarea, input[type=text], input[type=number], input[type=date], input[type=file]";
const hasTyping = (form) => [...form.querySelectorAll(TYPED)].some((field) => field.value !== field.defaultValue);

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));

// A finished job reloads its page. Asked without `reload`, it only redraws its own line.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (unsent().length) detail.path = detail.path.replace(/([?&])reload=1&?/, "$1");
});

// Sending one form drops what was typed into another, so the browser asks before it leaves.
let losesTyping = false;
addEventListener("beforeunload", (event) => {
  if (losesTyping) {
    event.preventDefault();
    allowSending();
  }
  losesTyping = false;
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (!event.defaultPrevented && !maySend(event)) event.preventDefault();
  const saved = (form) => form.matches("[method=post]:not([hx-post])");
  losesTyping = !event.defaultPrevented && unsent(event.target).filter(saved).some(hasTyping);
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-submit-on-change]")) target.form.requestSubmit();
});

const signedOut = (xhr) => xhr.responseURL && new URL(xhr.responseURL).pathname === document.body.dataset.login;

// An expired login redirects a poll to the sign-in page, which must not land inside a panel.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (signedOut(detail.xhr)) detail.shouldSwap = false;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const warning = document.getElementById("connection-lost");
  if (warning) warning.hidden = Boolean(detail.successful) && !signedOut(detail.xhr);
});

// A panel that refreshes itself rests while its tab is hidden or the keyboard is inside it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const panel = event.detail.elt;
  if (panel.matches("[data-live]") && (document.hidden || panel.querySelector(":focus-visible"))) event.preventDefault();
});

// Its replacement keeps the place to which each of its lists was scrolled.
let scrolled = [];
document.addEventListener("htmx:beforeSwap", () => {
  scrolled = [...document.querySelectorAll(".scroll[id]")].map((list) => [list.id, list.scrollLeft, list.scrollTop]);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
});

// A phone shows the report's rows as blocks. Counting from the end allows for a row's first cell spanning several rows.
for (const table of document.querySelectorAll(".report table:has(thead)")) {
  const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent).reverse();
  for (const row of table.rows) [...row.cells].reverse().forEach((cell, place) => (cell.dataset.column = names[place] ?? ""));
}
