// The footer's words for the selection, the pointer and the picture.

import { decimalsOf } from "../_base/axes.js";
import { button, element } from "../_base/dom.js";
import { duration, frequency, speed } from "../_base/format.js";
import { timeText } from "./ruler.js";

const SOURCES = {
  snips: "Sketched from snips; zoom in for detail",
  excerpts: "Sampled; zoom in, or run project.learn(), to see everything",
};

const joined = (...parts) => parts.filter(Boolean).join("  ·  ");
const named = (item) =>
  item &&
  joined(
    item.rejected ? `not ${item.label}` : item.label,
    item.score != null && `score ${item.score.toFixed(2)}`,
  );

export class Readout {
  #hover = null;

  constructor(timeline) {
    this.timeline = timeline;
    this.chosen = element(".sl-readout.sl-chosen");
    this.pointed = element(".sl-readout.sl-pointed");
    timeline.view.status.before(this.chosen);
    const { view } = timeline;
    const next = () => view.attempt(() => this.#goToSnip());
    this.next = button("Next occurrence", "The chosen snip is out of sight. Key: o", next);
    this.next.hidden = true;
    view.keys.bind("o", "Go to the chosen snip's next occurrence", next);
    view.status.after(this.next, this.pointed);
    timeline.display.listeners.draw.push(() => this.#write());
  }

  hover(place) {
    this.#hover = place;
    if (this.timeline.tape?.names.length) this.#write();
  }

  async #goToSnip() {
    const { timeline } = this;
    if (!timeline.view.selection.snips?.length) return;
    const run = await timeline.view.request("next_occurrence", { second: timeline.end });
    if (!run) return timeline.view.say("That snip does not occur in these recordings.");
    const [first] = timeline.tape.locate(run);
    timeline.show(first - timeline.length / 2, first + timeline.length / 2);
  }

  #time(second, index = this.timeline.tape.at(second)) {
    const { tape, length, display } = this.timeline;
    const decimals = Math.min(decimalsOf(length / display.width), 6);
    return timeText(this.timeline, index, second - tape.offsets[index], decimals);
  }

  #selection() {
    const { tape, chosen, active, draft } = this.timeline;
    const place = tape.locate(chosen.span);
    if (!place) return chosen.span ? `${chosen.span.recording} is not in the project` : "";
    const start = this.#time(place[0], tape.places.get(chosen.span.recording));
    const band = chosen.band?.map(frequency).join(" to ");
    return joined(!draft && named(active), `${start} for ${duration(place[1] - place[0])}`, band);
  }

  #picture() {
    const { tiles, length } = this.timeline;
    const [tile] = tiles;
    const how = tile && (tile.problem || SOURCES[tile.source] || `window ${tile.window}`);
    return joined(`${duration(length)} of sound`, how);
  }

  #write() {
    const { second, hertz, snip, item } = this.#hover ?? {};
    const { tiles, view } = this.timeline;
    const { passage } = view.player;
    const problem = tiles[0]?.problem;
    const pointed =
      this.#hover &&
      !problem &&
      joined(named(item), snip, this.#time(second), hertz && frequency(hertz));
    this.chosen.textContent = joined(this.#selection(), passage && speed(passage.speed));
    this.pointed.textContent = pointed || this.#picture();
    const isUnseen = view.selection.halo?.length && tiles[0]?.lit?.every((each) => !each);
    this.next.hidden = !isUnseen || Boolean(view.model.get("is_frozen"));
    this.pointed.classList.toggle("sl-bad", Boolean(problem));
  }
}
