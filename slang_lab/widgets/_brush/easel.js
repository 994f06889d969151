// The spectrogram with its mask and strokes. Places are [across, down], each from 0 to 1.

import { drawFrequencyAxis, drawTimeAxis, FrequencyScale } from "../_base/axes.js";
import { clamp, element, oncePerFrame, pointAt, surface } from "../_base/dom.js";
import { paint } from "../_base/picture.js";
import { channels } from "../_base/theme.js";

const VEIL = 175;

/** A veil over all but the mask, and a line along the mask's edge. */
function veil(mask, theme) {
  const [height, width] = mask.shape;
  const image = new ImageData(width, height);
  const [paper, edge] = [channels(theme.panel).concat(VEIL), channels(theme.glow).concat(255)];
  mask.forEach((inside, at) => {
    const borders = mask[at - 1] || mask[at + 1] || mask[at - width] || mask[at + width];
    if (!inside) image.data.set(borders ? edge : paper, 4 * at);
  });
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const boxOf = ([a, b], [c, d]) => [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];

export class Easel {
  tool = "sound";
  radius = 6;
  /** What is being drawn, then what the kernel has not answered yet. */
  #wet = new Set();
  #redraw = oncePerFrame(() => this.#drawStrokes());

  /** `finish(method, values)` sends a stroke or a region. */
  constructor(view, finish) {
    this.view = view;
    for (const kind of ["axis", "ruler", "picture", "strokes"]) {
      this[kind] = element(`canvas.sl-${kind}`);
    }
    this.playhead = element(".sl-needle", { hidden: true });
    const plane = element(".sl-plane", {}, this.picture, this.strokes, this.playhead);
    this.root = element(".sl-easel", {}, this.axis, plane, this.ruler);
    this.strokes.onpointerdown = (event) => event.button || this.#begin(event, finish);
  }

  #place(event) {
    const { x, y } = pointAt(event, this.strokes);
    const { clientWidth, clientHeight } = this.strokes;
    return [clamp(x / clientWidth, 0, 1), clamp(y / clientHeight, 0, 1)];
  }

  #begin(down, finish) {
    const { strokes: canvas, radius } = this;
    const points = [this.#place(down)];
    const isRegion = this.tool === "region";
    const foreground = (this.tool === "sound") !== down.shiftKey;
    const mark = isRegion ? { region: [0, 0, 1, 1] } : { points, foreground, radius };
    this.#wet.add(mark);
    this.#redraw();
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      points.push(this.#place(event));
      if (isRegion) mark.region = boxOf(points[0], points.at(-1));
      this.#redraw();
    };
    canvas.onlostpointercapture = async () => {
      canvas.onpointermove = null;
      await finish(isRegion ? "confine" : "stroke", mark);
      this.#wet.delete(mark);
      this.#redraw();
    };
  }

  /** `scene` and `painting` are the kernel's replies. */
  draw(scene = this.scene, painting = this.painting) {
    Object.assign(this, { scene, painting });
    const { theme } = this.view;
    const { start, end, low, high } = scene.place;
    const size = [this.picture.clientWidth, this.picture.clientHeight];
    const context = surface(this.picture);
    context.drawImage(paint(scene.picture, theme), 0, 0, ...size);
    if (painting.box.length) context.drawImage(veil(painting.mask, theme), 0, 0, ...size);
    drawFrequencyAxis(this.axis, new FrequencyScale(low, high), theme);
    drawTimeAxis(this.ruler, start, end, theme);
    this.#drawStrokes();
  }

  #drawStrokes() {
    const { theme } = this.view;
    const [rows, columns] = this.painting.mask.shape;
    const { clientWidth: width, clientHeight: height } = this.strokes;
    const context = surface(this.strokes);
    const wet = [...this.#wet];
    const { region } = wet.findLast((each) => each.region) ?? this.painting;
    const [left, top, right, bottom] = region;
    Object.assign(context, { fillStyle: theme.faint, globalAlpha: 0.35 });
    context.fillRect(0, 0, width, height);
    context.clearRect(left * width, top * height, (right - left) * width, (bottom - top) * height);
    // The brush is round among the mask's pixels, however the picture is stretched.
    context.scale(width / columns, height / rows);
    Object.assign(context, { lineCap: "round", lineJoin: "round" });
    for (const { points, foreground, radius } of [...this.painting.strokes, ...wet]) {
      if (!points) continue;
      context.strokeStyle = foreground ? theme.good : theme.bad;
      context.lineWidth = 2 * radius;
      context.beginPath();
      context.moveTo(points[0][0] * columns - 0.01, points[0][1] * rows);
      points.forEach(([across, down]) => context.lineTo(across * columns, down * rows));
      context.stroke();
    }
  }
}
