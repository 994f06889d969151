// Undo and redo. The project has one history, which every view steps through.

import { button } from "./dom.js";

/** What to tell of a turn. `way` is "undo" or "redo", and `what` the kernel's answer. */
export const turned = (way, what) =>
  what ? `${way === "undo" ? "Undone" : "Redone"}: ${what}.` : `Nothing to ${way}.`;

/** Bind the keys, and give the two buttons. `turn(way)` replaces the plain request. */
export function historyButtons(view, turn) {
  const go = turn ?? (async (way) => view.say(turned(way, await view.save(way))));
  view.keys.bind("Ctrl+z", "Undo the project's last edit", () => go("undo"));
  view.keys.bind(["Ctrl+Shift+z", "Ctrl+y"], "Redo", () => go("redo"), "Ctrl+Shift+z");
  return [
    button("Undo", "Ctrl+z", () => view.attempt(() => go("undo"))),
    button("Redo", "Ctrl+Shift+z", () => view.attempt(() => go("redo"))),
  ];
}
