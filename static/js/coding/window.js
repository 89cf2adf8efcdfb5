// What both coding screens ask of their window: to keep in touch with the server, and not to lose unsaved answers.
import { balanceCodes, byId } from "./view.js";

const POLL_MS = 10_000;
// A rater who has walked away stops renewing their leases, which then return to the queue.
const AWAY_MS = 5 * 60_000;
const KEYS_OFF = "omethi.keys-off";

/** The commands that open a dialog. */
export const dialogs = {
  help: () => byId("help-dialog").showModal(),
  items: () => byId("items-dialog").showModal(),
  enlarge() {
    const { src, alt } = byId("guide").querySelector(".stimulus img");
    Object.assign(byId("picture"), { src, alt });
    byId("picture-dialog").showModal();
  },
};

export function watch(outbox) {
  let activeAt = Date.now();
  byId("picture").addEventListener("click", ({ target }) => target.classList.toggle("whole-size"));

  byId("use-keys").checked = !document.cookie.includes(`${KEYS_OFF}=1`);
  byId("use-keys").addEventListener("change", ({ target }) => {
    document.cookie = `${KEYS_OFF}=${target.checked ? 0 : 1}; path=/; max-age=31536000; samesite=lax`;
  });

  for (const name of ["keydown", "pointermove", "focus"]) addEventListener(name, () => (activeAt = Date.now()));
  for (const name of ["online", "offline"]) addEventListener(name, () => outbox.send());
  new ResizeObserver(() => requestAnimationFrame(balanceCodes)).observe(byId("codes"));
  addEventListener("beforeunload", (event) => {
    const noUseStaying = ["signed-out", "other-user", "removed"].includes(outbox.trouble) && outbox.durable;
    if (outbox.answers.size && !noUseStaying) event.preventDefault();
  });
  setInterval(() => !document.hidden && Date.now() - activeAt < AWAY_MS && outbox.send(), POLL_MS);
}
