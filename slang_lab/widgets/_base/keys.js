// A view's keyboard shortcuts, and the panel that lists them.

import { element } from "./dom.js";

const SUPPRESS = "data-lm-suppress-shortcuts";
const LEFT_TO_JUPYTER = ["Ctrl+s", "Shift+Enter", "Ctrl+Enter"];
const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** Such as "a", "Shift+a", "?", "Space" or "Ctrl+z". Ctrl stands for Cmd too. */
function chord(event) {
  const key = event.key === " " ? "Space" : event.key;
  const isSymbol = key.length === 1 && key.toLowerCase() === key.toUpperCase();
  const altGraph = event.getModifierState("AltGraph");
  return [
    (event.ctrlKey || event.metaKey) && !altGraph && "Ctrl",
    event.altKey && !isSymbol && "Alt",
    event.shiftKey && !isSymbol && "Shift",
    key.length === 1 ? key.toLowerCase() : key,
  ]
    .filter(Boolean)
    .join("+");
}

function belongsToControl(target, pressed) {
  if (target.matches("input[type=range]")) return /Arrow|Home|End|Page/.test(pressed);
  if (target.matches("button, input[type=checkbox]")) return ["Space", "Enter"].includes(pressed);
  return target.matches("input, select, textarea");
}

export class Keys {
  #actions = new Map();
  panel = element("dl.sl-shortcuts", { hidden: true });

  constructor(view) {
    const { root, signal } = view;
    root.setAttribute(SUPPRESS, "true");
    // JupyterLab looks for the attribute as the key goes by, so it is set just before that.
    const route = (event) => {
      if (!root.contains(event.target) || !event.key) return;
      if (LEFT_TO_JUPYTER.includes(chord(event))) root.removeAttribute(SUPPRESS);
      else root.setAttribute(SUPPRESS, "true");
    };
    window.addEventListener("keydown", route, { capture: true, signal });
    root.addEventListener("keydown", (event) => {
      if (!event.key || !root.hasAttribute(SUPPRESS)) return;
      event.stopPropagation();
      const pressed = chord(event);
      if (belongsToControl(event.target, pressed) || !this.#actions.has(pressed)) return;
      event.preventDefault();
      view.attempt(() => this.#actions.get(pressed)(pressed, event));
    });
  }

  /** Bind one chord or several. `action` gets the chord. `shown` replaces them in the panel. */
  bind(chords, description, action, shown = null) {
    const all = [chords].flat();
    all.forEach((each) => this.#actions.set(each, action));
    const spell = (each) => each.replace(/\w+$/, (key) => SHOWN[key] ?? key);
    this.describe(shown ?? all.map(spell), description);
  }

  /** List something that needs no binding, such as a mouse gesture. */
  describe(gestures, description) {
    const keys = [gestures].flat().map((each) => element("kbd", {}, each));
    const terms = [element("dt", {}, ...keys), element("dd", {}, description)];
    this.panel.append(element("div", {}, ...terms));
  }
}
