// Turns key presses into commands and codes, whatever the keyboard's layout.
const NAMED = { Backspace: "back", Enter: "confirm", Escape: "cancel" };
const SHORTCUTS = { s: "skip", f: "flag", "?": "help" };
const LONGEST_ENTRY = 12;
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

/** The keys typed so far towards one code. No timer decides where a code ends. */
export class Entry {
  typed = "";
  /** "more" for the start of a code, "enter" for a code that is also such a start, "unknown" or "stuck" for neither. */
  state = null;

  /** Whether Backspace, Esc and Enter concern this entry. */
  get begun() {
    return Boolean(this.state) && this.state !== "unknown";
  }

  /** Take one symbol. Returns the key that it completes, if it does. */
  add(symbol, keys) {
    return this.#read((this.begun ? this.typed : "") + symbol, keys);
  }

  erase(keys) {
    this.#read(this.state === "stuck" ? "" : this.typed.slice(0, -1), keys);
  }

  /** End the entry. Returns its key, if it is one. */
  finish() {
    const key = this.state === "enter" ? this.typed : null;
    this.clear();
    return key;
  }

  clear() {
    Object.assign(this, { typed: "", state: null });
  }

  #read(typed, keys) {
    const exact = keys.includes(typed);
    const longer = keys.some((key) => key !== typed && key.startsWith(typed));
    this.clear();
    if (!typed || (exact && !longer)) return typed || null;
    // Where codes have several keys, the rest of a mistyped one would start the next: 31 and 21 would give 12.
    const wrong = keys.some((key) => key.length > 1) ? "stuck" : "unknown";
    Object.assign(this, { typed: typed.slice(0, LONGEST_ENTRY), state: exact ? "enter" : longer ? "more" : wrong });
    return null;
  }
}
