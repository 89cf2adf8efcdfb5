// The import's mapping form redraws after each change, but never the part that somebody is working in.
const form = document.getElementById("mapping");
const SHARED_USES = ["", "answers", "codes", "keep"];
let changed = null;
let overtaken = false;

form.addEventListener("change", ({ target }) => {
  changed = target;
  overtaken = true;
  if (!target.name.startsWith("use-") || SHARED_USES.includes(target.value)) return;
  // One column has a role, so the one that had it is left out.
  for (const other of form.querySelectorAll("select[name^=use-]")) {
    if (other !== target && other.value === target.value) other.value = "";
  }
}, { capture: true });

// An answer to an earlier state of the form would undo the changes since. The next request is queued already.
form.addEventListener("htmx:beforeRequest", () => (overtaken = false));
form.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (overtaken) detail.shouldSwap = false;
});

const shownFor = (root) => root.querySelector("[name=shown_for]")?.value;

document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  const { target, fragment } = detail;
  const field = document.activeElement;
  if (!target.contains(field) || !field.matches("input, select")) return;
  // Another layout has other columns, and a reply that was just chosen may raise the next question.
  const outdated = target.id === "columns" ? shownFor(target) !== shownFor(fragment) : field === changed && field.matches("select");
  if (!outdated) detail.shouldSwap = false;
});
