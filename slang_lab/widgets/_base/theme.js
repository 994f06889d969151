// The page's theme as colours for a canvas. style.css defines them.

const NAMES = ["paper", "panel", "ink", "faint", "line", "accent", "glow", "good", "bad"];

function isDark() {
  const light = document.body.dataset.jpThemeLight;
  return light ? light === "false" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/** Mark `root` with the page's theme, and return `{ dark, font, paper, ink, ... }`. */
export function readTheme(root) {
  const dark = isDark();
  root.dataset.theme = dark ? "dark" : "light";
  const style = getComputedStyle(root);
  const colors = NAMES.map((name) => [name, style.getPropertyValue(`--sl-${name}`).trim()]);
  return { dark, font: style.fontFamily, ...Object.fromEntries(colors) };
}

export function watchTheme(onchange, signal) {
  const observer = new MutationObserver(onchange);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", onchange, { signal });
}

/** The CSS colour of row `index` in an array of shape (rows, 3). */
export const rgb = (colors, index, alpha = 1) =>
  `rgb(${colors[3 * index]} ${colors[3 * index + 1]} ${colors[3 * index + 2]} / ${alpha})`;

/** The red, green and blue of "#rrggbb". */
export const channels = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));

const brightness = (red, green, blue) => 0.3 * red + 0.59 * green + 0.11 * blue;

/** Black or white, whichever reads better on this colour. */
export const inkOn = (...color) => (brightness(...color) > 135 ? "#000" : "#fff");

/** "#rrggbb", made lighter if it would be lost on a dark page. */
export function legible(color, theme) {
  if (!theme.dark || brightness(...channels(color)) > 80) return color;
  const lighter = channels(color).map((value) => Math.round(value + (255 - value) / 4));
  return `#${lighter.map((value) => value.toString(16)).join("")}`;
}
