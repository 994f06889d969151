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

  constructor(view, session) {
    Object.assign(this, { view, session });
  }

  show({ meters, events, taught }) {
    for (const [label, chance] of meters) {
      if (!this.#bars.has(label)) {
        this.#bars.set(label, element("meter", { "aria-label": label }));
        this.meters.append(element("span.sl-line", { title: label }, label), this.#bars.get(label));
      }
      update(this.#bars.get(label), { value: Number(chance.toFixed(2)) });
    }
    for (const event of events) this.log.prepend(this.#row(event, taught.includes(event.label)));
    this.events = [...events.toReversed(), ...this.events].slice(0, MOST_EVENTS);
    while (this.log.children.length > MOST_EVENTS) this.log.lastChild.remove();
  }

  #row({ number, start, label, score, clock }, isTaught) {
    const { view } = this;
    const hear = () => view.player.play({ number }, { method: "event_sound" });
    const reject = async () => {
      await view.save("reject", { number });
      row.dataset.verdict = "rejected";
      wrong.remove();
      await this.session.refresh();
    };
    const hint = "Keep this clip as a counter-example, and learn again";
    const wrong = isTaught && button("Wrong", hint, () => view.attempt(reject));
    const entry = element(
      "button.sl-entry",
      { type: "button", title: `Hear it again. ${clock?.slice(0, 19) ?? ""}`, onclick: hear },
      element("span.sl-note", {}, `▶ ${elapsed(start, 1)}`),
      element("b.sl-line", {}, label),
      element("span.sl-note", {}, score?.toFixed(2) ?? ""),
    );
    const row = element("div", {}, entry, wrong);
    return row;
  }
}
