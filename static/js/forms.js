// Makes a form act once, and lets it be sent after a sign-in in another tab.
export const DOUBLE_PRESS_MS = 500;
// Nothing tells a page that the user stopped its request, so after this long its form may be sent again.
const SENDING_MS = 15_000;

export const csrfToken = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";

const sentAt = new Map();

/** Let forms be sent again, since the page is still here. */
export const allowSending = () => sentAt.clear();
addEventListener("pageshow", allowSending);

/** Whether this may go out: not while the same form is on its way. Call it once for a submit event. */
export function maySend({ target: form, timeStamp }) {
  if (!form.matches("[method=post]")) return true;
  if (timeStamp - (sentAt.get(form) ?? -Infinity) < SENDING_MS) return false;
  sentAt.set(form, timeStamp);
  // Each sign-in changes the token, also one in another tab.
  const token = form.elements.csrfmiddlewaretoken;
  if (token && csrfToken()) token.value = csrfToken();
  return true;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!csrfToken()) return;
  detail.headers["X-CSRFToken"] = csrfToken();
  if (detail.formData.has("csrfmiddlewaretoken")) detail.formData.set("csrfmiddlewaretoken", csrfToken());
});

// The second half of a double click may land on the page that the first half loaded. Not every browser counts taps,
// but a page's clock starts with the tap that asked for it.
function dropSecondPress(event) {
  const button = event.target.closest("button");
  const sends = button?.matches("[hx-post]") || (button?.type === "submit" && button.form?.method === "post");
  if (!sends || !(event.detail > 1 || (event.pointerType === "touch" && event.timeStamp < DOUBLE_PRESS_MS))) return;
  event.preventDefault();
  event.stopPropagation();
}
document.addEventListener("click", dropSecondPress, { capture: true });

// A page that shows a new secret is the reply to a form, which a reload would send again.
const shownOnce = document.querySelector("[data-reload-to]");
if (shownOnce) history.replaceState(null, "", shownOnce.dataset.reloadTo);
