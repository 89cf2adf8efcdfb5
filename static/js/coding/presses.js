// Tells the second half of a double click or tap, which would answer a response that nobody has read.
import { DOUBLE_PRESS_MS } from "../forms.js";

const NEAR_PX = 40;
let last = null;

/** Call it for every click. Browsers' own count would also drop every click of a quick, steady rater. */
export function isSecondPress({ detail, timeStamp, clientX: x, clientY: y }) {
  const byKeyboard = detail === 0;
  if (byKeyboard) return false;
  if (last && timeStamp - last.timeStamp < DOUBLE_PRESS_MS && Math.hypot(x - last.x, y - last.y) < NEAR_PX) return true;
  last = { timeStamp, x, y };
  return false;
}
