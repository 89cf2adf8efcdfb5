// Turns key presses into commands and codes, whatever the keyboard's layout.
const NAMED = { Backspace: "back", Enter: "confirm", Escape: "cancel" };
const SHORTCUTS = { s: "skip", f: "flag", "?": "help" };
const PUNCTUATION = { ",": ".", "٫": ".", "؟": "?" };

function symbolOf({ key, code, shiftKey }) {
  const typed = PUNCTUATION[key] ?? key.normalize("NFKC").toLowerCase();
  if (/^[a-z0-9?]$/.test(typed)) return typed;
  // AZERTY's number row, Arabic digits and a pad without Num Lock type no Latin digit, so the key's place decides.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(code);
  if (digit) return shiftKey ? null : digit[1];
  if (code === "NumpadDecimal") return ".";
  if (typed === "." || typed === "-") return typed;
  const letter = /^Key([A-Z])$/.exec(code);
  return letter && /^[\p{L}\p{M}]{1,2}$/u.test(typed) ? letter[1].toLowerCase() : null;
}

export const composing = (event) => event.isComposing || event.keyCode === 229;

/** What a key press means: `{command}`, `{symbol}` as a part of a code, or null if it is not ours. */
export function meaning(event) {
  if (composing(event) || event.ctrlKey || event.metaKey || event.altKey) return null;
  if (event.target.closest("input, textarea, select, dialog")) return null;
  const symbol = symbolOf(event);
  if (symbol) return SHORTCUTS[symbol] ? { command: SHORTCUTS[symbol] } : { symbol };
  const [back, forward] = document.dir === "rtl" ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
  const command = { ...NAMED, [back]: "back", [forward]: "forward" }[event.key];
  return command ? { command } : null;
}

/** Whether `typed` is a code's key, and whether it is the start of a longer one. No timer decides between the two. */
export function match(typed, keys) {
  return { exact: keys.includes(typed), longer: keys.some((key) => key !== typed && key.startsWith(typed)) };
}
