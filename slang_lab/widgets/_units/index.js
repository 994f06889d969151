// The unit types: hear, merge, split and name them.

import { newestOnly } from "../_base/channel.js";
import { button, clamp, element, menu } from "../_base/dom.js";
import { counted, duration } from "../_base/format.js";
import { historyButtons } from "../_base/history.js";
import { defineView } from "../_base/view.js";
import { Cards } from "../_parts/cards.js";
import { described } from "../_parts/clip.js";
import { selectSpan, toggle } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { Suggestions } from "../_parts/suggestions.js";
import { Gallery, naming } from "./gallery.js";

const NONE =
  "No sound recurs often enough. Add more sound, or try sl.widgets.units(project, min_count=2).";

class Vocabulary {
  types = [];
  label = null;
  page = 0;
  /** The type whose examples are on show, which lags behind `label` while they load. */
  #loaded = null;
  #stale = true;

  constructor(view) {
    this.view = view;
    this.gallery = new Gallery(view, (label, { shiftKey }) =>
      shiftKey ? this.merge(label) : this.go(label),
    );
    this.examples = new Cards(view, {
      caption: (span) => span.recording,
      click: (at, { shiftKey }) => this.point(at, shiftKey),
    });
    this.labelBox = new LabelBox(view, "Name (Enter)", (name) => this.name(name));
    this.suggestions = new Suggestions(this.labelBox);
    this.#bind(view.keys);
    this.#build();
  }

  get #place() {
    return this.types.findIndex(({ label }) => label === this.label);
  }

  #build() {
    const action = (text, title, work) => button(text, title, () => this.view.attempt(work));
    const group = (...parts) => element(".sl-group", {}, ...parts);
    [this.title, this.facts] = [element(".sl-heading.sl-line"), element(".sl-note")];
    this.pages = element("span");
    this.partner = menu("with", [], "", () => {});
    this.nameAll = action("", "Annotate every sound of this type", () => this.labelBox.submit());
    this.mergeButton = action("Merge", "Key: m. The likest type is first.", () => this.merge());
    const about = element(
      ".sl-toolbar.sl-below",
      {},
      this.title,
      this.facts,
      action("Hear", "Hear several in a row (Space)", () => this.hear()),
      element(".sl-spacer"),
      element(
        ".sl-group.sl-kernel",
        {},
        this.pages,
        action("‹", "Previous page (p)", () => this.turn(-1)),
        action("›", "Next page (n)", () => this.turn(1)),
      ),
    );
    const edits = element(
      ".sl-toolbar.sl-below.sl-kernel",
      {},
      group(this.labelBox.root, this.nameAll),
      group(this.mergeButton, this.partner),
      action("Split", "Divide this type in two (s)", () => this.split()),
      action("Leave out", "Take this example out of its type (x)", () => this.leaveOut()),
      ...historyButtons(this.view),
    );
    this.examples.root.classList.add("sl-examples");
    this.view.body.append(this.gallery.root, about, this.examples.root, this.suggestions.root, edits);
  }

  #bind(keys) {
    const by = (key) => (["ArrowUp", "ArrowLeft", "p"].includes(key) ? -1 : 1);
    keys.describe("Click", "Hear a type or an example");
    keys.describe("Shift+click", "Merge a type into this one, or hear an example's context");
    keys.bind(["ArrowUp", "ArrowDown"], "Previous or next type", (key) =>
      this.go(this.types[clamp(this.#place + by(key), 0, this.types.length - 1)].label),
    );
    keys.bind(["ArrowLeft", "ArrowRight"], "Previous or next example", (key) =>
      this.point(this.examples.at + by(key)),
    );
    keys.bind(["n", "p"], "Next or previous page", (key) => this.turn(by(key)));
    keys.bind("Space", "Hear the type, or stop", () => toggle(this.view, () => this.hear()));
    keys.bind("m", "Merge with the type in the menu", () => this.merge());
    keys.bind("s", "Split the type in two", () => this.split());
    keys.bind("x", "Leave the example out of its type", () => this.leaveOut());
  }

  refresh() {
    this.#stale = true;
    return this.#draw();
  }

  #draw = newestOnly(async () => {
    if (this.#stale) {
      this.#stale = false;
      const place = Math.max(this.#place, 0);
      const { types, labels } = await this.view.request("types");
      if (!types.length) return this.view.empty(NONE);
      await this.gallery.show(types);
      this.types = types;
      if (this.#place < 0) this.label = types[Math.min(place, types.length - 1)].label;
      this.labelBox.offer(labels);
    }
    const { label } = this;
    const type = this.#describe();
    const { spans, page, pages, near, suggested } = await this.view.request("examples", {
      label,
      page: this.page,
    });
    const framing = { duration: 1.2 * type.duration, context: 0.25 * type.duration };
    this.examples.show(spans, await this.examples.pictures(spans, framing));
    this.examples.point(0);
    this.suggestions.show(suggested);
    this.pages.textContent = `typical to doubtful, page ${page + 1} of ${pages}`;
    const chosen = this.partner.input.value;
    this.partner.offer(near, this.#loaded === label && near.includes(chosen) ? chosen : near[0]);
    this.mergeButton.disabled = !near.length;
    this.#loaded = label;
    return null;
  });

  #describe() {
    const type = this.types[this.#place];
    this.gallery.point(this.#place);
    this.title.textContent = [type.label, naming(type)].filter(Boolean).join("  ");
    this.facts.textContent = `${counted(type.count, "sound")}, typically ${duration(type.duration)}`;
    this.nameAll.textContent = `Annotate all ${type.count.toLocaleString("en")}`;
    return type;
  }

  go(label) {
    Object.assign(this, { label, page: 0 });
    this.#describe();
    this.hear();
    return this.#draw();
  }

  turn(by) {
    this.page += by;
    return this.#draw();
  }

  hear() {
    return this.view.player.play({ label: this.label }, { method: "type_sound" });
  }

  point(at, context = false) {
    this.examples.point(clamp(at, 0, this.examples.all.length - 1));
    const { current } = this.examples;
    this.view.say(`${described(current.span)} · ${current.scale}`);
    current.play({ context });
    return selectSpan(this.view, current.span);
  }

  async merge(other = this.#loaded === this.label && this.partner.input.value) {
    const { label } = this;
    if (!other || other === label) return;
    await this.view.save("merge", { label, other });
    this.view.say(`Merged ${other} into ${label}.`);
  }

  async split() {
    const { label } = this;
    this.view.say(`Split ${await this.view.save("split", { label })} from ${label}.`);
  }

  async leaveOut() {
    if (this.#loaded !== this.label) return;
    const { span } = this.examples.current;
    await this.view.save("leave_out", { label: this.label, row: span.row });
    this.view.say(`Left out ${described(span)}.`);
  }

  async name(name) {
    const count = await this.view.save("name", { label: this.label, name });
    this.view.say(`Annotated ${counted(count, "sound")} as ${name}.`);
  }
}

export default defineView("units", async (view) => {
  const vocabulary = new Vocabulary(view);
  view.on("project", () => vocabulary.refresh());
  await vocabulary.refresh();
  view.say("Click a type to hear it.");
});
