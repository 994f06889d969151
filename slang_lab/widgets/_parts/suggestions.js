// The names that a pretrained model suggests. A click only puts one in the label box.

import { button, element } from "../_base/dom.js";

export class Suggestions {
  constructor(labelBox) {
    this.labelBox = labelBox;
    this.root = element(".sl-suggested", { hidden: true });
  }

  show(suggested) {
    this.root.hidden = !suggested;
    if (!suggested) return;
    const { model, names } = suggested;
    const chip = ([name, score, usual]) => {
      const title = `Its score is ${score.toFixed(2)} here, and usually ${usual.toFixed(2)}`;
      const made = button(name, `${title}. Click to type it.`, () => this.labelBox.ask(name));
      made.append(element("span.sl-note", {}, ` ${score.toFixed(2)}`));
      return made;
    };
    const told = `${model} suggests${names.length ? "" : " no name"}`;
    this.root.replaceChildren(element("span.sl-note", {}, told), ...names.map(chip));
  }
}
