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

/** Black or white, whichever reads better on this colour. */
export const inkOn = (red, green, blue) =>
  0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "#000" : "#fff";
