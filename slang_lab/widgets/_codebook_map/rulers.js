// The axes of a map whose places are measurements.

import { multiples, roundStep } from "../_base/axes.js";

const TICK_ROOM = [90, 50];

export const spoken = (name) => name.replace("_", " ");

function tickText(value, unit) {
  const isLarge = unit.startsWith("Hz") && Math.abs(value) >= 1000;
  return `${Number((isLarge ? value / 1000 : value).toPrecision(6))} ${isLarge ? "k" : ""}${unit}`;
}

export function drawRulers(context, plane, theme) {
  const { width, height } = plane;
  Object.assign(context, { font: `11px ${theme.font}`, textAlign: "left" });
  context.textBaseline = "bottom";
  plane.axes.forEach(({ name, unit, zero, gain, least }, side) => {
    const origin = plane.origin[side];
    const scale = gain * plane.scales[side] * (side ? -1 : 1);
    const ends = [0, side ? height : width].map((pixel) => zero + (pixel - origin) / scale);
    const step = roundStep(TICK_ROOM[side] / Math.abs(scale));
    const from = Math.max(Math.min(...ends), least - step / 4);
    for (const value of multiples(step, from, Math.max(...ends))) {
      const at = Math.round(origin + (value - zero) * scale);
      context.fillStyle = theme.line;
      context.fillRect(...(side ? [0, at, width, 1] : [at, 0, 1, height]));
      context.fillStyle = theme.faint;
      if (side ? at > 32 && at < height - 16 : at < width - 170)
        context.fillText(tickText(value, unit), ...(side ? [3, at - 1] : [at + 3, height - 2]));
    }
    context.fillStyle = theme.ink;
    const text = side ? `↑ ${spoken(name)}` : `${spoken(name)} →`;
    const right = width - context.measureText(text).width - 4;
    context.fillText(text, ...(side ? [3, 15] : [right, height - 2]));
  });
}
