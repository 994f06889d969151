// The time axis, and the strip that names the recordings.

import { decimalsOf, multiples, timeStep } from "../_base/axes.js";
import { surface } from "../_base/dom.js";
import { clock, date, elapsed } from "../_base/format.js";

const TICK_GAP = 96;
const WIDE = 110; // Pixels from which a recording gets a scale of its own.

/** The recordings in view, at most one to a pixel, as `{ index, left, right }`. */
export function visibleRecordings(timeline) {
  const { tape, display } = timeline;
  const found = [];
  for (let x = 0.01; x < display.width;) {
    const index = tape.at(timeline.second(x));
    const [left, right] = tape.bounds(index).map((second) => timeline.x(second));
    found.push({ index, left, right });
    x = Math.max(right + 0.01, x + 1);
  }
  return found;
}

/** The clock at the start of a recording, or null if its own seconds are shown. */
function origin(timeline, index) {
  const started = timeline.tape.clocks[index];
  return timeline.showsClock && Number.isFinite(started) ? started : null;
}

export function timeText(timeline, index, seconds, decimals) {
  const started = origin(timeline, index);
  return started === null ? elapsed(seconds, decimals) : clock(started + seconds, decimals);
}

function ticks(timeline, recordings) {
  const { tape } = timeline;
  const step = timeStep((timeline.length * TICK_GAP) / timeline.display.width);
  const crowded = recordings.length > timeline.display.width / WIDE;
  return recordings.flatMap(({ index, left, right }) => {
    const started = origin(timeline, index);
    if (crowded && right - left < 3 * WIDE) {
      const text = started === null ? `#${index + 1}` : clock(started).slice(0, 5);
      return left < -0.5 ? [] : [{ x: left, text, round: started === null || started % 3600 < 60 }];
    }
    const [offset, end] = tape.bounds(index);
    const zero = (started ?? 0) % 86400;
    const [first, last] = [Math.max(timeline.start, offset), Math.min(timeline.end, end - 1e-6)];
    return multiples(step, first - offset + zero, last - offset + zero).map((moment) => {
      const text = timeText(timeline, index, moment - zero, decimalsOf(step));
      const short = started !== null && step >= 60 ? text.slice(0, 5) : text;
      return { x: timeline.x(offset + moment - zero), text: short, round: true };
    });
  });
}

function write(canvas, theme) {
  const context = surface(canvas);
  return Object.assign(context, { font: `11px ${theme.font}`, textBaseline: "middle" });
}

export function drawRuler(canvas, timeline, recordings) {
  const { theme } = timeline.view;
  const context = Object.assign(write(canvas, theme), { fillStyle: theme.faint });
  const all = ticks(timeline, recordings);
  const round = all.filter((tick) => tick.round);
  let free = -Infinity;
  // On a recorder's schedule, whole hours read better than every fifth file.
  for (const { x, text } of round.length > all.length / 13 && round.length > 4 ? round : all) {
    const { width } = context.measureText(text);
    if (x < free || x + width + 4 > timeline.display.width) continue;
    context.fillRect(Math.max(Math.round(x), 0), 0, 1, 14);
    context.fillText(text, x + 4, 11);
    free = x + width + 18;
  }
}

function fitted(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  // Recorders' names differ at the end.
  const kept = Math.floor((text.length * width) / context.measureText(text).width) - 2;
  return kept < 10 ? "" : `…${text.slice(-kept)}`;
}

export function drawNames(canvas, timeline, recordings) {
  const { tape, display, view } = timeline;
  const context = write(canvas, view.theme);
  const crowded = recordings.length > display.width / WIDE;
  let [free, day] = [0, null];
  for (const { index, left, right } of recordings) {
    const [from, to] = [Math.max(left, 0), Math.min(right, display.width)];
    context.fillStyle = view.theme.line;
    if (index % 2 && to - from > 2) context.fillRect(from, crowded ? 15 : 0, to - from, 18);
    const into = Math.max(timeline.start - tape.offsets[index], 0);
    const today = Number.isFinite(tape.clocks[index]) ? date(tape.clocks[index] + into) : "";
    const roomy = to - from > 400 && today;
    let text = fitted(context, tape.names[index] + (roomy ? `  ·  ${today}` : ""), to - from - 8);
    if (crowded && today) text = today === day ? "" : today;
    // A date that has no room is left out. Put off, it would say that its day began later.
    day = today;
    if (!text || from < free) continue;
    free = from + context.measureText(text).width + 5;
    context.fillStyle = view.theme.ink;
    if (crowded && today) context.fillRect(Math.round(from), 0, 1, 18);
    context.fillText(text, from + 4, 9);
  }
}
