// Scales, and where their ticks go.

import { surface } from "./dom.js";
import { elapsed } from "./format.js";

const MEL_KNEE = 700;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600];
const DAY = 86400;

/** The smallest of 1, 2 and 5 times a power of ten that is at least `least`. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

export function timeStep(least) {
  if (least < 1) return roundStep(least);
  const whole = least > DAY / 2 ? DAY : DAY / 2;
  return CLOCK_STEPS.find((step) => step >= least) ?? Math.ceil(least / whole) * whole;
}

export const decimalsOf = (step) => Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0);

export function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-6);
  const length = Math.max(Math.floor(high / step) - first + 1, 0);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

export function drawTimeAxis(canvas, start, end, theme) {
  const context = surface(canvas);
  Object.assign(context, { font: `11px ${theme.font}`, fillStyle: theme.faint });
  const scale = (canvas.clientWidth || 1) / (end - start);
  const step = timeStep(96 / scale);
  for (const second of multiples(step, start, end - step / 2)) {
    const x = Math.round((second - start) * scale);
    context.fillRect(x, 0, 1, 14);
    context.fillText(elapsed(second, decimalsOf(step)), x + 4, 14);
  }
}

/** Frequencies as shares of a picture's height, from 0 at the top. */
export class FrequencyScale {
  constructor(low, high, mel = false) {
    Object.assign(this, { low, high, mel });
  }

  #warp(hertz) {
    return this.mel ? Math.log(Math.max(hertz + MEL_KNEE, 1)) : hertz;
  }

  share(hertz) {
    const [low, high] = [this.#warp(this.low), this.#warp(this.high)];
    return (high - this.#warp(hertz)) / (high - low);
  }

  hertz(share) {
    const [low, high] = [this.#warp(this.low), this.#warp(this.high)];
    const warped = high - share * (high - low);
    return this.mel ? Math.exp(warped) - MEL_KNEE : warped;
  }

  /** Round frequencies that lie at least `gap`, as a share of the height, apart. */
  ticks(gap) {
    const found = [];
    for (let hertz = this.low; hertz <= this.high;) {
      const step = roundStep(this.hertz(this.share(hertz) - gap) - hertz);
      hertz = (found.length ? Math.round(hertz / step) + 1 : Math.ceil(hertz / step)) * step;
      if (!found.length || this.share(found.at(-1)) - this.share(hertz) > 0.7 * gap) {
        found.push(hertz);
      }
    }
    return found.filter((hertz) => hertz <= this.high);
  }
}

export function drawFrequencyAxis(canvas, scale, theme) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = surface(canvas);
  Object.assign(context, { font: `11px ${theme.font}`, textAlign: "right" });
  Object.assign(context, { textBaseline: "middle", fillStyle: theme.faint });
  for (const hertz of height ? scale.ticks(26 / height) : []) {
    const y = Math.min(Math.round(scale.share(hertz) * height), height - 1);
    const [value, unit] = hertz >= 1000 ? [hertz / 1000, "kHz"] : [hertz, "Hz"];
    context.fillRect(width - 4, y, 4, 1);
    const text = `${Number(value.toPrecision(6))} ${unit}`;
    context.fillText(text, width - 7, Math.min(Math.max(y, 6), height - 6));
  }
}
