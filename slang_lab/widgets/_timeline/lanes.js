// Tables of spans: as bars in their lanes, and as boxes on the spectrogram.

import { surface } from "../_base/dom.js";
import { channels, inkOn } from "../_base/theme.js";
import { ANNOTATIONS, REVIEWED } from "./state.js";
import { columnsOf } from "./tracks.js";

export const ROW_HEIGHT = 20;
const TRUE_ORIGINS = ["person", "import"];

export const isProposal = (lane, item) =>
  lane !== ANNOTATIONS || !TRUE_ORIGINS.includes(item.origin);

export const cutOf = (timeline, name) => timeline.tiles[0]?.lanes.find((cut) => cut.name === name);

/** The spans of a lane that are in view, each with its pixels and its row. */
export function placed(timeline, lane) {
  const ends = Array(lane.rows).fill(-Infinity);
  const bars = (cutOf(timeline, lane.name)?.spans ?? []).map((item) => {
    const [left, right] = timeline.tape.locate(item).map((second) => timeline.x(second));
    return { item, left, right };
  });
  for (const bar of bars.sort((a, b) => a.left - b.left)) {
    const free = ends.findIndex((end) => end <= bar.left + 0.5);
    bar.row = free < 0 ? ends.indexOf(Math.min(...ends)) : free;
    ends[bar.row] = bar.right;
    bar.left = Math.max(bar.left, -4);
    bar.right = Math.min(Math.max(bar.right, bar.left + 2), timeline.display.width + 4);
  }
  return bars;
}

export function barAt(timeline, lane, { x, y }) {
  const distance = ({ left, right }) => Math.max(left - x, x - right, 0);
  const row = Math.floor(y / ROW_HEIGHT);
  const near = placed(timeline, lane).filter((bar) => bar.row === row && distance(bar) < 4);
  return near.sort((a, b) => distance(a) - distance(b))[0];
}

const hasBand = (item) => item.low != null && item.high != null;

/** The annotations that have a band, with their pixels on the spectrogram. */
function boxes(timeline) {
  const { height } = timeline.options;
  const y = (hertz) => timeline.scale.share(hertz) * height;
  return placed(timeline, timeline.contents.lanes[0])
    .filter(({ item }) => hasBand(item))
    .map((bar) => ({ ...bar, up: y(bar.item.high), down: y(bar.item.low) }));
}

export function boxAt(timeline, { x, y }) {
  const area = ({ left, right, up, down }) => (right - left) * (down - up);
  const under = boxes(timeline).filter(
    (b) => x >= b.left && x <= b.right && y >= b.up && y <= b.down,
  );
  return under.sort((a, b) => area(a) - area(b))[0];
}

const inkOnHex = (color) => inkOn(...channels(color));

function caption(context, text, left, right, y) {
  const from = Math.max(left, 0);
  const room = right - from - 5;
  const { width } = context.measureText(text);
  if (width <= room + 2) context.fillText(text, from + Math.min(4, (room + 5 - width) / 2), y);
  else if (room > 24) {
    const kept = Math.floor((text.length * (room - 10)) / width);
    context.fillText(`${text.slice(0, kept)}…`, from + 4, y);
  }
}

/** Faint lines that carry the edges of annotations without a band up through a picture. */
export function drawEdges(context, timeline) {
  const height = context.canvas.clientHeight;
  Object.assign(context, { fillStyle: timeline.view.theme.ink, globalAlpha: 0.22 });
  for (const { item, left, right } of placed(timeline, timeline.contents.lanes[0])) {
    if (hasBand(item) || right - left < 24) continue;
    for (const x of [left, right]) context.fillRect(Math.round(x), 0, 1, height);
  }
  context.globalAlpha = 1;
}

export function drawBoxes(context, timeline) {
  const { theme } = timeline.view;
  drawEdges(context, timeline);
  Object.assign(context, { font: `11px ${theme.font}`, textBaseline: "middle" });
  for (const { item, left, right, up, down } of boxes(timeline)) {
    if (right - left < 4) continue;
    const color = timeline.color(item.label);
    context.setLineDash(isProposal(ANNOTATIONS, item) ? [4, 3] : []);
    // A pale rim keeps any colour apart from the spectrogram's own.
    for (const [strokeStyle, lineWidth] of [
      ["#ffffffa0", 3.5],
      [color, 2],
    ]) {
      Object.assign(context, { strokeStyle, lineWidth }).strokeRect(
        left,
        up,
        right - left,
        down - up,
      );
    }
    const width = context.measureText(item.label).width + 8;
    if (!item.label || width > right - left + 12 || down < 0) continue;
    const [x, y] = [Math.max(left - 0.75, 0), Math.max(up - 15, 0)];
    context.fillStyle = color;
    context.fillRect(x, y, width, 15);
    context.fillStyle = inkOnHex(color);
    context.fillText(item.label, x + 4, y + 8);
  }
  context.setLineDash([]);
}

function drawDensity(context, timeline, lane, cut) {
  const { left, step, first, stop } = columnsOf(timeline.tiles[0], timeline);
  const [most, height] = [Math.max(...cut.counts), lane.rows * ROW_HEIGHT];
  const colors = cut.labels.map((label) => colorOf(timeline, lane, label));
  for (let at = first; at < stop; at += 1) {
    const size = cut.counts[at] && 3 + (cut.counts[at] / most) * (height - 5);
    context.fillStyle = colors[cut.codes[at]];
    context.fillRect(left + at * step, height - 1 - size, step, size);
  }
}

function colorOf(timeline, lane, label) {
  const { good, accent } = timeline.view.theme;
  if (lane.name === REVIEWED) return good;
  return lane.ranked && !label ? accent : timeline.color(label);
}

export function drawLane(canvas, timeline, lane) {
  const { theme } = timeline.view;
  const context = surface(canvas);
  const cut = cutOf(timeline, lane.name);
  Object.assign(context, { font: `11px ${theme.font}`, textBaseline: "middle" });
  if (cut?.counts) drawDensity(context, timeline, lane, cut);
  if (!lane.size) {
    context.fillStyle = theme.faint;
    const hint = "Drag across the spectrogram, then press Enter to name the sound.";
    context.fillText(lane.name === ANNOTATIONS ? hint : "No spans.", 6, ROW_HEIGHT / 2 + 1);
  }
  for (const { item, left, right, row } of placed(timeline, lane)) {
    const color = item.rejected ? theme.faint : colorOf(timeline, lane, item.label);
    const box = [left, row * ROW_HEIGHT + 2, right - left, ROW_HEIGHT - 4];
    // What a person has stated is solid, and everything else is an outline.
    const hollow = isProposal(lane.name, item) && right - left > 4;
    Object.assign(context, {
      fillStyle: color,
      strokeStyle: color,
      globalAlpha: hollow ? 0.25 : 1,
    });
    context.fillRect(...box);
    context.globalAlpha = 1;
    if (hollow) context.strokeRect(box[0] + 0.5, box[1] + 0.5, box[2] - 1, box[3] - 1);
    if (item.rejected) context.fillRect(left, (row + 0.5) * ROW_HEIGHT, right - left, 1.5);
    if (right - left < 7) continue;
    context.fillStyle = hollow ? theme.ink : inkOnHex(color);
    const text = lane.ranked ? `${item.rank + 1} ${item.label}`.trim() : item.label;
    caption(context, text, left, right, (row + 0.5) * ROW_HEIGHT + 1);
  }
}
