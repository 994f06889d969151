// The excerpt's spectrogram and each feature as a picture, with one frame's values beside it.

import { drawFrequencyAxis, drawTimeAxis, FrequencyScale } from "../_base/axes.js";
import { element, surface } from "../_base/dom.js";
import { counted, frequency } from "../_base/format.js";
import { paint } from "../_base/picture.js";

function row(title, about, height) {
  const canvases = ["axis", "picture", "profile"].map((kind) => element(`canvas.sl-${kind}`));
  canvases.forEach((canvas) => (canvas.style.height = `${height}px`));
  const heading = element(".sl-panel-title", {}, element("b", {}, title), element("span", {}, about));
  const [axis, picture, profile] = canvases;
  return { axis, picture, profile, root: element(".sl-panel", {}, heading, ...canvases) };
}

function drawRowNames(canvas, panel, theme) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [count] = panel.values.shape;
  const context = surface(canvas);
  Object.assign(context, { font: `11px ${theme.font}`, fillStyle: theme.faint });
  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  const every = Math.ceil((count * 22) / height);
  for (let at = count - 1; at >= 0; at -= every) {
    const y = Math.min(Math.max(((at + 0.5) / count) * height, 6), height - 6);
    const name = panel.names?.[at] ?? String(count - 1 - at);
    context.fillText(panel.frequencies ? frequency(panel.frequencies[at]) : name, width - 7, y);
  }
}

function drawProfile(canvas, panel, frame, theme) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [count, frames] = panel.values.shape;
  const context = surface(canvas);
  context.fillStyle = theme.accent;
  const size = height / count;
  for (let at = 0; at < count; at += 1) {
    const level = panel.picture.levels[at * frames + frame];
    context.fillRect(4, at * size, 1 + (level / 255) * (width - 5), size > 3 ? size - 1 : size);
  }
}

export class Panels {
  constructor(view) {
    this.view = view;
    this.list = element("div");
    this.ruler = element("canvas.sl-ruler");
    this.window = element(".sl-window");
    this.playhead = element(".sl-playhead", { hidden: true });
    this.over = element(".sl-over", {}, this.window, this.playhead);
    view.body.append(this.list, this.ruler, this.over);
  }

  /** `shown` is the kernel's reply, with the `grid` that it was made on. */
  show(shown, descriptions) {
    this.shown = shown;
    const seen = `with a window of one frame, ${counted(shown.samples, "sample")}`;
    this.reference = row("spectrogram", seen, 170);
    this.rows = shown.panels.map(({ name, values }) => {
      const about = `${counted(values.shape[0], "number")} a frame. ${descriptions.get(name)}`;
      const made = row(name, about, Math.min(Math.max(4 * values.shape[0], 84), 150));
      made.picture.dataset.feature = name;
      return made;
    });
    this.list.replaceChildren(...[this.reference, ...this.rows].map((each) => each.root));
    this.draw();
  }

  get frames() {
    const { excerpt, grid } = this.shown;
    const fitting = Math.floor((excerpt.end - excerpt.start - grid.window) / grid.hop) + 1;
    return this.shown.panels[0]?.values.shape[1] ?? Math.max(fitting, 1);
  }

  /** Pixels from seconds into the excerpt. */
  x(seconds) {
    const { start, end } = this.shown.excerpt;
    return (seconds / (end - start)) * this.over.clientWidth;
  }

  draw() {
    const { spectrogram, panels, grid, excerpt } = this.shown;
    const { theme } = this.view;
    const fill = (canvas, picture, left, width) => {
      const context = surface(canvas);
      // Wide frames keep their edges, so that the grid can be seen.
      context.imageSmoothingEnabled = picture.levels.shape[1] > width;
      context.drawImage(paint(picture, theme), left, 0, width, canvas.clientHeight);
    };
    fill(this.reference.picture, spectrogram, 0, this.over.clientWidth);
    const scale = new FrequencyScale(spectrogram.low, spectrogram.high);
    drawFrequencyAxis(this.reference.axis, scale, theme);
    panels.forEach((panel, index) => {
      const place = [this.x((grid.window - grid.hop) / 2), this.x(this.frames * grid.hop)];
      fill(this.rows[index].picture, panel.picture, ...place);
      drawRowNames(this.rows[index].axis, panel, theme);
    });
    drawTimeAxis(this.ruler, excerpt.start, excerpt.end, theme);
  }

  /** Mark the samples that one frame is made from, and show its values. */
  pointAt(frame) {
    const { grid, panels } = this.shown;
    const [left, width] = [this.x(frame * grid.hop), this.x(grid.window)];
    Object.assign(this.window.style, { left: `${left}px`, width: `${width}px` });
    panels.forEach((panel, at) =>
      drawProfile(this.rows[at].profile, panel, frame, this.view.theme),
    );
  }
}
