// The explorer's settings: a grid of frames and bands, and the features to show.

import { button, element, field, menu, slider } from "../_base/dom.js";
import { duration } from "../_base/format.js";

const BANDS = [16, 24, 32, 40, 48, 64, 96, 128, 192, 256];
const OVERLAPS = [0, 25, 50, 75, 88];
const NUMBERS = ["window", "hop", "low", "high", "bands", "knee"];

const sortedWith = (values, own) => [...new Set([...values, own])].sort((a, b) => a - b);

/** Fills the toolbar. The controls change `settings.grid` and `settings.features`. */
export function buildControls(view, choices, settings, onchange) {
  const presets = new Map(choices.presets);
  const change = (changes) => {
    settings.grid = { ...settings.grid, ...changes };
    show();
    onchange();
  };
  const preset = menu("Preset", [], "", (name) => change(presets.get(name)));
  const size = slider("Frame", { min: -11, max: -2, step: 0.25, value: -5 }, (power) => {
    const { window, hop } = settings.grid;
    change({ window: 2 ** power, hop: (2 ** power * hop) / window });
  });
  const sizeText = element("output");
  size.append(sizeText);
  const overlap = menu("Overlap", [], "", (percent) =>
    change({ hop: settings.grid.window * (1 - percent / 100) }),
  );
  const bands = menu("Bands", [], "", (count) => change({ bands: Number(count) }));
  const limit = (label, key) => {
    const input = element("input", { type: "number", min: 0, step: "any", "aria-label": label });
    input.onchange = () => change({ [key]: 1000 * (input.valueAsNumber || 0) });
    return field(label, input);
  };
  const [low, high] = [limit("From", "low"), limit("to", "high")];
  high.append(element("span", {}, "kHz"));

  const toggle = (name) => {
    const others = settings.features.filter((each) => each !== name);
    settings.features = others.length < settings.features.length ? others : [...others, name];
    change({});
  };
  const chips = choices.features.map(([name, about]) => button(name, about, () => toggle(name)));

  function show() {
    const { grid, features } = settings;
    const same = (other) => NUMBERS.every((key) => other[key] === grid[key]);
    const names = [...presets.keys()];
    const matching = names.filter((name) => same(presets.get(name)));
    const name = matching.find((each) => each === preset.input.value) ?? matching[0];
    preset.offer(name ? names : [...names, "custom"], name ?? "custom");
    size.input.value = Math.log2(grid.window);
    sizeText.value = duration(grid.window);
    const percent = Math.round(100 * (1 - grid.hop / grid.window));
    overlap.offer(
      sortedWith(OVERLAPS, percent).map((each) => [each, `${each}%`]),
      percent,
    );
    bands.offer(sortedWith(BANDS, grid.bands), grid.bands);
    [low.input.value, high.input.value] = [grid.low / 1000, grid.high / 1000];
    chips.forEach((chip) => chip.setAttribute("aria-pressed", features.includes(chip.textContent)));
  }

  view.toolbar.append(preset, size, overlap, bands, element(".sl-group", {}, low, high));
  view.toolbar.after(element(".sl-toolbar", {}, element(".sl-group.sl-features", {}, ...chips)));
  view.keys.bind(["ArrowUp", "ArrowDown"], "Longer or shorter frames", (key) => {
    size.input.valueAsNumber += key === "ArrowUp" ? 0.5 : -0.5;
    size.input.oninput();
  });
  const digits = choices.features.slice(0, 9).map((_, index) => String(index + 1));
  const byDigit = (digit) => toggle(choices.features[digit - 1][0]);
  view.keys.bind(digits, "Show or hide a feature", byDigit, `1 to ${digits.length}`);
  show();
}
