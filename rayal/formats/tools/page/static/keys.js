// The keyboard. Letters are known by their place when the layout is not Latin, so the keys work under a Thai layout.

import { byId, element } from "./dom.js";

/** Maps a key to the name of its action. @type {Record<string, string>} */
const KEYS = {
  ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down", Home: "first", End: "last",
  "Shift+ArrowLeft": "wordLeft", "Shift+ArrowRight": "wordRight", "Ctrl+ArrowLeft": "wordLeft", "Ctrl+ArrowRight": "wordRight",
  " ": "toggle", Enter: "accept", u: "unsure", z: "undo", "Ctrl+z": "undo", b: "back", Backspace: "back", n: "forward",
  s: "skip", c: "comment", d: "nextDisputed", g: "guideline", "Ctrl+s": "save",
};
const MAY_REPEAT = /^Arrow/; // a key that is held down must never accept rows unseen

const KEY_HELP = [
  ["← →", "byGap"], ["Shift ← →", "byWord"], ["↑ ↓", "byLine"], ["Space", "toggle"], ["U", "unsure"], ["Enter", "accept"],
  ["Z", "undo"], ["B", "back"], ["N", "forward"], ["S", "skip"], ["C", "comment"], ["1–9", "useChoice"],
  ["D", "nextDisputed"], ["G", "guideline"], ["Ctrl S", "save"],
];

/** @param {KeyboardEvent} event */
function keyName({ key, code, ctrlKey, metaKey, shiftKey }) {
  const placed = /^[ -~]$/.test(key) && !code.startsWith("Digit") ? null : /^(?:Key|Digit)(.)$/.exec(code);
  const name = placed?.[1] ?? key;
  return (ctrlKey || metaKey ? "Ctrl+" : shiftKey ? "Shift+" : "") + (name.length === 1 ? name.toLowerCase() : name);
}

/** @param {(action: string) => void} act */
export function listenToKeys(act) {
  for (const [keys, phrase] of KEY_HELP) {
    byId("keys").append(element("dt", {}, element("kbd", {}, keys)), element("dd", { "data-say": phrase }));
  }
  addEventListener("keydown", (event) => {
    if (event.altKey || event.isComposing) return;
    const action = actionOf(keyName(event), event.target);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || MAY_REPEAT.test(event.key)) act(action);
  });
}

/** Gives a key's action, unless the element that has the focus needs the key. @param {string} name @param {EventTarget | null} focused */
function actionOf(name, focused) {
  if (name === "Ctrl+s") return "save";
  if (!byId("help").hidden) return name === "g" || name === "Escape" ? "guideline" : null;
  if (!byId("home").hidden) return null;
  if (focused instanceof HTMLTextAreaElement) return name === "Enter" || name === "Escape" ? "leaveComment" : null;
  if (focused instanceof HTMLInputElement) return focused.id === "name" && name === "Enter" ? "takeName" : null;
  if (focused instanceof HTMLElement && focused.matches("button, summary") && (name === "Enter" || name === " ")) return null;
  return /^[1-9]$/.test(name) ? name : KEYS[name];
}
