// Spectrograms. A picture is `{ levels, floor, ceiling }`: bytes of shape (rows, columns) with
// the highest frequency first, and the two byte values between which the colours run.

import { clamp, element, surface } from "./dom.js";
import { drawColumns } from "./wave.js";

// Lightness runs one way in each, so they read the same without colour vision.
const RAMPS = {
  dark: ["08070f", "1f1147", "55157a", "8f2a7c", "cc4468", "f47a52", "fdbd72", "fdf8c4"],
  light: ["ffffff", "eef3dc", "bfe3c0", "6fc3bd", "3198bd", "2563a8", "22307f", "0a0f33"],
};

function ramp(dark, share) {
  const stops = RAMPS[dark ? "dark" : "light"];
  const place = clamp(share, 0, 1) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  return [0, 2, 4].map((at) => {
    const [from, to] = [below, below + 1].map((it) => parseInt(stops[it].slice(at, at + 2), 16));
    return from + (to - from) * (place - below);
  });
}

export const rampColor = (theme, share) => `rgb(${ramp(theme.dark, share).join(" ")})`;

/** A canvas with a pixel for each level. `shift` raises the floor, as a share of the range. */
export function paint({ levels, floor, ceiling }, theme, shift = 0) {
  const [height, width] = levels.shape;
  const lowest = floor + shift * (ceiling - floor);
  const bytes = new Uint8ClampedArray(4 * 256);
  for (let level = 0; level < 256; level += 1) {
    bytes.set([...ramp(theme.dark, (level - lowest) / (ceiling - lowest)), 255], 4 * level);
  }
  const image = new ImageData(width, height);
  const [colors, pixels] = [new Uint32Array(bytes.buffer), new Uint32Array(image.data.buffer)];
  for (let at = 0; at < pixels.length; at += 1) pixels[at] = colors[levels[at]];
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** Fill `canvas` with one of `view.thumbnails`, its context veiled on both sides of the span. */
export function drawThumbnail(canvas, picture, theme, asWave) {
  const [width, height] = [canvas.clientWidth || 160, canvas.clientHeight || 96];
  const context = surface(canvas, width, height);
  if (picture.error) {
    Object.assign(context, { fillStyle: theme.faint, font: `11px ${theme.font}` });
    context.fillText("No audio", 6, height / 2);
    canvas.title = picture.error;
    return;
  }
  if (asWave) {
    const stop = picture.wave.length / 2;
    context.fillStyle = theme.paper;
    context.fillRect(0, 0, width, height);
    context.fillStyle = theme.ink;
    drawColumns(context, picture.wave, height, { left: 0, step: width / stop, first: 0, stop });
  } else context.drawImage(paint(picture, theme), 0, 0, width, height);
  const [left, right] = picture.inside.map((share) => share * width);
  Object.assign(context, { fillStyle: theme.panel, globalAlpha: asWave ? 0.35 : 0.55 });
  context.fillRect(0, 0, left, height);
  context.fillRect(right, 0, width - right, height);
  context.globalAlpha = 1;
}
