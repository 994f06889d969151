// The colour of each point, and the legend that explains it.

import { element } from "../_base/dom.js";
import { along, categoryColor, css, visible } from "../_parts/colors.js";

const GREY = [140, 144, 152];
const LEVELS = ["#30307f", "#2a6fb0", "#2fa39a", "#a5c94f", "#f5d423"];
// Night, dawn, noon and dusk differ in lightness or along blue and yellow.
const HOURS = ["#2b2a7a", "#3fa7dc", "#f0d830", "#d2551e", "#2b2a7a"];
const MOST_LISTED = 60;
const GLYPHS = ["●", "■", "▲", "◆"];

function scale(stops, values, [low, high], ticks, theme) {
  const color = (share) => visible(along(stops, share), theme);
  const bar = element(".sl-ramp");
  const shades = Array.from({ length: 17 }, (_, at) => css(color(at / 16)));
  bar.style.background = `linear-gradient(to right, ${shades.join()})`;
  return {
    color: (point) =>
      Number.isNaN(values[point]) ? GREY : color((values[point] - low) / (high - low || 1)),
    legend: [
      bar,
      element(".sl-ticks.sl-note", {}, ...ticks.map((tick) => element("span", {}, tick))),
    ],
  };
}

function byValue(values, unit, theme) {
  const sorted = values.filter((each) => !Number.isNaN(each)).sort();
  const range = [0.02, 0.98].map((share) => sorted[Math.floor(share * sorted.length)]);
  const rounded = (each) => (unit === "dB" ? Math.round(each) : Number(each.toPrecision(3)));
  const ticks = range.map((each) => `${rounded(each)} ${unit}`);
  return scale(LEVELS, values, range, ticks, theme);
}

/** Labels keep their colours as others come and go. Past the palette's end, the shape changes. */
function byName({ codes, names, hues }, order, palette, theme, choose, none) {
  hues?.forEach((hue, code) => order.set(names[code], hue));
  const counts = names.map(() => 0);
  codes.forEach((code) => (counts[code] += 1));
  const commonest = names.map((_, code) => code).sort((a, b) => counts[b] - counts[a]);
  for (const code of commonest)
    if (names[code] && !order.has(names[code])) order.set(names[code], order.size);
  const colors = names.map((text) =>
    text ? categoryColor(palette, order.get(text), theme) : GREY,
  );
  const shapes = names.map(
    (text) => Math.floor((order.get(text) ?? 0) / palette.length) % GLYPHS.length,
  );
  const entry = (code) => {
    const mark = element("span", {}, GLYPHS[shapes[code]]);
    mark.style.color = css(colors[code]);
    const members = () => Array.from(codes.keys()).filter((point) => codes[point] === code);
    const about = { type: "button", title: names[code], onclick: () => choose(members()) };
    const text = element("span.sl-line", {}, names[code] || none);
    return element("button.sl-entry", about, mark, text, element("span.sl-note", {}, counts[code]));
  };
  return {
    color: (point) => colors[codes[point]],
    shape: (point) => shapes[codes[point]],
    legend: commonest.slice(0, MOST_LISTED).map(entry),
  };
}

/** `{ color(point), shape?(point), legend }`. `choose(points)` is told of a click on a label. */
export function coloring(kind, state, theme, choose) {
  const { level, hour, colors, measures, units } = state.points;
  const { grouped, orders, points } = state;
  const named = (given, none) => {
    if (!orders.has(kind)) orders.set(kind, new Map());
    return byName(given, orders.get(kind), points.palette, theme, choose, none);
  };
  if (kind === "label") return named(state.labels, "no label");
  if (kind === grouped?.column)
    return grouped.values ? byValue(grouped.values, "", theme) : named(grouped, `no ${kind}`);
  if (kind === "time" && hour.every(Number.isNaN)) {
    return {
      color: () => GREY,
      legend: [element(".sl-note", {}, "These recordings have no clock time.")],
    };
  }
  if (kind === "time") return scale(HOURS, hour, [0, 24], ["0 h", "6", "12", "18", "24 h"], theme);
  if (kind === "level") return byValue(level, "dB", theme);
  if (measures?.[kind]) return byValue(measures[kind], units[kind], theme);
  return {
    color: (point) => visible(Array.from(colors.slice(3 * point, 3 * point + 3)), theme),
    legend: [
      element(".sl-note.sl-kernel", {}, "Each snip has the colour of its ribbon on the timeline."),
    ],
  };
}
