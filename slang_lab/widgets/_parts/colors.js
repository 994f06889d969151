// Colours as [red, green, blue], so that they can be mixed for a canvas.

export function channels(hex) {
  const digits = hex.length === 4 ? hex.slice(1).replace(/./g, "$&$&") : hex.slice(1);
  return [0, 2, 4].map((at) => parseInt(digits.slice(at, at + 2), 16));
}

export const mixed = (from, to, share) => from.map((value, at) => value + (to[at] - value) * share);

export const css = (color, alpha = 1) => `rgb(${color.map(Math.round).join(" ")} / ${alpha})`;

/** A colour that stands out from the paper: lighter in the dark theme, darker in the light. */
export function visible(color, theme) {
  const lightness = 0.3 * color[0] + 0.59 * color[1] + 0.11 * color[2];
  if (theme.dark) return mixed(color, [255, 255, 255], Math.max(115 - lightness, 0) / 210);
  return mixed(color, [60, 40, 0], Math.max(lightness - 185, 0) / 260);
}

export const categoryColor = (palette, index, theme) =>
  visible(channels(palette[index % palette.length]), theme);

/** The colour `share` of the way through evenly spaced stops. */
export function along(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  return mixed(channels(stops[below]), channels(stops[below + 1]), place - below);
}
