// Beside the map: the spectrogram of the point under the pointer.

import { newestOnly } from "../_base/channel.js";
import { element } from "../_base/dom.js";
import { counted } from "../_base/format.js";
import { Clip, described, drawClips, tendClips, when } from "../_parts/clip.js";

const hint = () =>
  element(
    ".sl-note",
    {},
    "Point at a mark to see it, and click to hear it.",
    element("span.sl-kernel", {}, " Draw round many to label them."),
  );

export class Preview {
  root = element(".sl-preview", {}, hint());
  #clips = [];

  constructor(view, state) {
    Object.assign(this, { view, state });
    this.show = newestOnly((point) => this.#show(point));
    tendClips(view, () => this.#clips);
  }

  async #show(point) {
    const { points, labels } = this.state;
    const span = await this.view.request("span", { point });
    const label = labels.names[labels.codes[point]];
    const title = points.letters ? `${points.letters[point]} ${label}` : label || "no label";
    const more = points.letters ? counted(points.count[point], "frame") : when(span);
    const clips = span ? [new Clip(this.view, span)] : [];
    const [old] = this.#clips;
    this.root.replaceChildren(
      element(".sl-heading.sl-line", { title }, title),
      ...clips.map((clip) => clip.root),
      element("", {}, `${Math.round(points.level[point])} dB, ${more}`),
      element(".sl-note", {}, span && described(span)),
    );
    // The last picture stays until the next has come, so that a sweep of the pointer does not flicker.
    clips.forEach((clip) => clip.draw(old?.picture));
    clips.forEach((clip) => (clip.root.onclick = () => clip.play({ context: true })));
    this.#clips = clips;
    await drawClips(this.view, clips, {
      context: points.letters && span ? span.end - span.start : null,
    });
  }
}
