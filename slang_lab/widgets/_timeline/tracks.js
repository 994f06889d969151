// The overview, the waveform, the spectrogram and the snips.

import { surface } from "../_base/dom.js";
import { paint } from "../_base/picture.js";
import { inkOn, rgb } from "../_base/theme.js";
import { drawColumns } from "../_base/wave.js";

const FULL_STRENGTH = 45; // A stave's snip is paler the further it stays below this many dB.

function painted(tile, { view, shift }) {
  const look = `${view.theme.dark} ${shift}`;
  if (tile.look !== look) Object.assign(tile, { look, image: paint(tile, view.theme, shift) });
  return tile.image;
}

/** Where a tile's columns lie now, which differs from where they lay while a new one is due. */
export function columnsOf(tile, timeline) {
  const count = tile.levels.shape[1];
  const left = timeline.x(tile.start);
  const step = (timeline.x(tile.end) - left) / count;
  const first = Math.max(Math.floor(-left / step), 0);
  const stop = Math.min(Math.ceil((timeline.display.width - left) / step), count);
  return { count, left, step, first, stop };
}

export function drawOverview(canvas, timeline) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const { tape, overview, view } = timeline;
  const context = surface(canvas);
  if (overview) context.drawImage(painted(overview, timeline), 0, 0, width, height);
  const size = Math.max((timeline.length / tape.length) * width, 4);
  const left = Math.min(
    Math.max((timeline.middle / tape.length) * width - size / 2, 0),
    width - size,
  );
  Object.assign(context, { fillStyle: view.theme.panel, globalAlpha: 0.45 });
  context.fillRect(0, 0, left, height);
  context.fillRect(left + size, 0, width, height);
  Object.assign(context, { strokeStyle: view.theme.glow, lineWidth: 2, globalAlpha: 1 });
  context.strokeRect(left + 1, 1, size - 2, height - 2);
}

export function drawWave(canvas, timeline) {
  const context = surface(canvas);
  const [tile] = timeline.tiles;
  const { ink, faint } = timeline.view.theme;
  context.fillStyle = timeline.options.waveform ? ink : faint;
  if (tile) drawColumns(context, tile.wave, canvas.clientHeight, columnsOf(tile, timeline));
  return context;
}

export function drawSpectrogram(canvas, timeline, recordings) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const { scale, tiles, overview, view } = timeline;
  const context = surface(canvas);
  const layers = [];
  for (const tile of [...tiles, overview]) {
    if (!tile || tile.scale.mel !== scale.mel) continue;
    layers.unshift(tile);
    if (tile.scale === scale && tile.start <= timeline.start && tile.end >= timeline.end) break;
  }
  for (const tile of layers) {
    const { left, step, first, stop } = columnsOf(tile, timeline);
    if (stop <= first) continue;
    const [up, down] = [tile.scale.high, tile.scale.low].map((it) => scale.share(it) * height);
    const from = [first, 0, stop - first, tile.levels.shape[0]];
    const to = [left + first * step, up, (stop - first) * step, down - up];
    // Smoothing is slow without a graphics card, and only the newest picture stays on show.
    context.imageSmoothingEnabled = tile === tiles[0] && Math.abs(step - 1) < 1e-6;
    context.drawImage(painted(tile, timeline), ...from, ...to);
  }
  if (recordings.length < width / 24) {
    Object.assign(context, { fillStyle: view.theme.ink, globalAlpha: 0.35 });
    for (const { left } of recordings.slice(1)) context.fillRect(Math.round(left), 0, 1, height);
    context.globalAlpha = 1;
  }
  return context;
}

/** Where the chosen snips' halo sounds. */
export function drawLit(canvas, timeline) {
  const context = surface(canvas);
  const [tile] = timeline.tiles;
  if (!tile?.lit) return;
  const { left, step, first, stop } = columnsOf(tile, timeline);
  const [height, most] = [canvas.clientHeight, Math.max(...tile.lit)];
  context.fillStyle = timeline.view.theme.glow;
  for (let at = first; at < stop; at += 1) {
    const size = tile.lit[at] && Math.max((tile.lit[at] / most) * (height - 2), 2);
    context.fillRect(left + at * step, height - size, step, size);
  }
}

export function snipAt(timeline, alphabet, x) {
  const [tile] = timeline.tiles;
  if (!tile?.codes) return -1;
  const { count, left, step } = columnsOf(tile, timeline);
  const column = Math.floor((x - left) / step);
  const snip = column >= 0 && column < count ? tile.codes[alphabet * count + column] : -1;
  return snip === 0 && timeline.tape.alphabets[alphabet].stave != null ? -1 : snip;
}

export function drawRibbon(canvas, timeline, alphabet) {
  const context = surface(canvas);
  const [tile] = timeline.tiles;
  if (!tile?.codes) return;
  const { theme, selection } = timeline.view;
  const { name, letters, colors, stave } = timeline.tape.alphabets[alphabet];
  const halo = selection.alphabet === name && selection.halo.length && new Set(selection.halo);
  const { count, left, step, first, stop } = columnsOf(tile, timeline);
  const codes = tile.codes.subarray(alphabet * count);
  const strengths = tile.strengths.subarray((stave ?? 0) * count);
  const height = canvas.clientHeight;
  Object.assign(context, { font: `11px ${theme.font}`, textAlign: "center" });
  context.textBaseline = "middle";
  for (let at = first, next = first; at < stop; at = next) {
    const snip = codes[at];
    while (next < stop && codes[next] === snip) next += 1;
    if (snip < 0 || (snip === 0 && stave != null)) continue;
    const [x, width] = [left + at * step, (next - at) * step];
    const dim = halo && !halo.has(snip);
    const rise = stave == null ? Infinity : Math.max(...strengths.subarray(at, next));
    const weight = Math.min(rise / FULL_STRENGTH, 1) ** 2;
    context.fillStyle = rgb(colors, snip, dim ? 0.22 * weight : weight);
    context.fillRect(x, 1, width >= 7 ? width - 1 : width, height - 2);
    if (width < 7 || weight < 0.3) continue;
    // The family's letter comes first, and its number when there is room.
    const text = width > 7 * letters[snip].length + 2 ? letters[snip] : letters[snip][0];
    context.fillStyle = dim ? theme.faint : inkOn(...colors.subarray(3 * snip, 3 * snip + 3));
    context.fillText(text, x + width / 2, height / 2 + 1);
  }
}
