// How the review stands: counts, and the share accepted in each band of scores.

import { decimalsOf } from "../_base/axes.js";
import { element } from "../_base/dom.js";

function band({ low, high, judged, accepted }) {
  const short = (score) => score.toFixed(Math.min(decimalsOf((high - low) / 5), 6));
  const fill = element("i");
  fill.style.width = `${judged ? (100 * accepted) / judged : 0}%`;
  const title = `Scores from ${short(low)} to ${short(high)}: ${accepted} accepted of ${judged} judged`;
  const parts = [
    element("span.sl-note", {}, `${short(low)}–${short(high)}`),
    element(".sl-meter", {}, fill),
  ];
  return element(".sl-group", { title }, ...parts, `${accepted}/${judged}`);
}

function advice({ wanted, threshold, precision, low, high }) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const text =
    threshold === null
      ? `No threshold gives ${percent(wanted)} right so far.`
      : `From a score of ${Number(threshold.toPrecision(3))}, ${percent(precision)} are right ` +
        `(${percent(low)} to ${percent(high)}).`;
  const title = `The lowest threshold for ${percent(wanted)} precision, with its 95% interval`;
  return element("span.sl-threshold", { title }, text);
}

export class Tally {
  root = element(".sl-tally");

  show({ tally, bands, precision }, count) {
    const done = Object.values(tally).reduce((sum, each) => sum + each, 0);
    const kinds = Object.entries(tally)
      .sort()
      .map(([verdict, each]) => `${each} ${verdict}`);
    const counts = [...kinds, `${(count - done).toLocaleString("en")} to go`].join(", ");
    const byScore = done && bands.length > 1 ? ["Accepted by score", ...bands.map(band)] : [];
    const said = [element("b", {}, counts), ...(precision ? [advice(precision)] : [])];
    this.root.replaceChildren(...said, element(".sl-spacer"), ...byScore);
  }
}
