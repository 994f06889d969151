// Hold a key while making a sound, then name it.

import { button, element } from "../_base/dom.js";
import { counted } from "../_base/format.js";
import { update } from "./update.js";

export class Teaching {
  /** The second of the stream at which the key went down, or null. */
  since = null;
  #told = "";

  constructor(view, session) {
    Object.assign(this, { view, session });
    const about = { type: "text", placeholder: "Its name", "aria-label": "The sound's name" };
    this.label = element("input", about);
    this.hold = button("Hold to teach", "Hold this or Space while you make the sound", null);
    this.teach = button("Teach", "Keep these examples, and detect the sound", this.#teach);
    this.forget = button("Discard", "Forget these examples", () => this.#send("forget"));
    this.note = element("span.sl-note");
    const controls = [this.hold, this.label, this.teach, this.forget, this.note];
    this.root = element(".sl-toolbar.sl-below", {}, ...controls);

    view.keys.bind("Space", "Hold while making a sound", (_, event) => this.#down(event));
    view.keys.bind("Enter", "Name the sound", () => this.label.focus());
    view.root.addEventListener("keyup", (event) => event.key === " " && this.#up(event));
    view.root.addEventListener("focusout", (event) => this.#leave(event));
    this.hold.onkeydown = (event) => event.key === " " && this.#down(event);
    this.hold.onpointerdown = (event) => {
      this.hold.setPointerCapture(event.pointerId);
      this.#down(event);
    };
    this.hold.onpointerup = this.hold.onpointercancel = (event) => this.#up(event);
    this.label.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.#teach();
    };
  }

  #down(event) {
    if (event.repeat || !this.session.listening) return;
    [this.since, this.#told] = [this.session.timeOf(event), ""];
    this.show();
  }

  #up(event) {
    const start = this.since;
    this.since = null;
    this.show();
    if (start === null || !this.session.listening) return;
    this.#send("hold", { start, end: Math.max(this.session.timeOf(event), start) });
  }

  /** Outside the view, the key's release would go unseen. */
  #leave(event) {
    if (!this.view.root.contains(event.relatedTarget)) this.#up(event);
  }

  #send(method, values) {
    return this.view.attempt(async () => {
      await this.view.request(method, values);
      await this.session.refresh();
      return true;
    });
  }

  #teach = async () => {
    if (!this.label.value.trim()) return this.label.focus();
    this.view.focus();
    if (await this.#send("teach", { label: this.label.value })) this.label.value = "";
    return null;
  };

  /** Say something in place of the hint, until the next hold. */
  tell(text) {
    this.#told = text;
    this.show();
  }

  show() {
    const { holds = 0, examples = [], learning = false } = this.session.news ?? {};
    const ariaPressed = String(this.since !== null);
    update(this.hold, { disabled: !this.session.listening, ariaPressed });
    [this.teach, this.forget].forEach((each) => update(each, { disabled: !holds }));
    const hint = this.#told || "Hold Space while you make a sound, a few times.";
    const idle = learning ? "Learning…" : hint;
    const held = holds && `${counted(examples.length, "example")} in ${counted(holds, "hold")}`;
    update(this.note, { textContent: held ? `${held}. Add more, or name it.` : idle });
  }
}
