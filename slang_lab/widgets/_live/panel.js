// A meter for each label, and the log of events.

import { button, element } from "../_base/dom.js";
import { elapsed } from "../_base/format.js";
import { update } from "./update.js";

const MOST_EVENTS = 50;

export class Panel {
  meters = element(".sl-meters");
  log = element(".sl-log", { role: "log" });
  root = element(".sl-side", {}, this.meters, this.log);
  /** The newest first. */
  events = [];
  #bars = new Map();
  #shown = "";

  constructor(view, session) {
    Object.assign(this, { view, session });
  }

  show({ meters, events, taught, rejected }) {
    const shown = JSON.stringify([meters.map(([label]) => label), taught]);
    if (shown !== this.#shown) {
      this.#shown = shown;
      this.#bars = new Map(meters.map(([it]) => [it, element("meter", { "aria-label": it })]));
      const rows = [...this.#bars].map(([it, bar]) => this.#meter(it, bar, taught.includes(it)));
      this.meters.replaceChildren(...rows.flat());
    }
    for (const [label, chance] of meters) {
      update(this.#bars.get(label), { value: Number(chance.toFixed(2)) });
    }
    for (const event of events) this.log.prepend(this.#row(event));
    this.events = [...events.toReversed(), ...this.events].slice(0, MOST_EVENTS);
    while (this.log.children.length > MOST_EVENTS) this.log.lastChild.remove();
    this.events.forEach(({ number, label }, at) => {
      const [row, isRejected] = [this.log.children[at], rejected.includes(number)];
      if (isRejected) update(row.dataset, { verdict: "rejected" });
      else delete row.dataset.verdict;
      update(row.lastChild, { hidden: isRejected || !taught.includes(label) });
    });
  }

  #save(method, values) {
    return this.view.attempt(() => this.view.save(method, values).then(this.session.refresh));
  }

  /** A taught sound's name is a box in which to correct it. */
  #meter(label, bar, isTaught) {
    if (!isTaught) return [element("span.sl-line", { title: label }, label), bar, element("span")];
    const about = { "aria-label": `Name of ${label}`, title: "Type to rename it" };
    const name = element("input", { type: "text", value: label, ...about });
    name.onchange = () => this.#save("relabel", { old: label, new: name.value });
    name.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.view.focus();
    };
    const hint = "Take this name off its examples. Undo brings it back.";
    const remove = button("Remove", hint, () => this.#save("relabel", { old: label, new: null }));
    return [name, bar, remove];
  }

  #row({ number, start, label, score, clock }) {
    const hear = () => this.view.player.play({ number }, { method: "event_sound" });
    const hint = "Keep this clip as a counter-example, and learn again";
    const wrong = button("Wrong", hint, () => this.#save("reject", { number }));
    const entry = element(
      "button.sl-entry",
      { type: "button", title: `Hear it again. ${clock?.slice(0, 19) ?? ""}`, onclick: hear },
      element("span.sl-note", {}, `▶ ${elapsed(start, 1)}`),
      element("b.sl-line", {}, label),
      element("span.sl-note", {}, score?.toFixed(2) ?? ""),
    );
    return element("div", {}, entry, wrong);
  }
}
