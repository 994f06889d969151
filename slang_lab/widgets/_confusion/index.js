// A confusion matrix above the clips of its chosen cell.

import { newestOnly } from "../_base/channel.js";
import { button, clamp, element } from "../_base/dom.js";
import { counted } from "../_base/format.js";
import { defineView } from "../_base/view.js";
import { Grid } from "../_review/grid.js";

const MOVES = { Left: [0, -1], Right: [0, 1], Up: [-1, 0], Down: [1, 0] };

class Matrix {
  /** [row, column], or null for every mistake. */
  chosen = null;

  constructor({ labels, counts, totals }, choose) {
    Object.assign(this, { labels, counts, totals, choose });
    this.cells = labels.map((_, row) => labels.map((_, column) => this.#cell(row, column)));
    const heading = (scope) => (label) =>
      element(
        label.length > 3 ? "th.sl-long" : "th",
        { scope, title: label },
        element("span.sl-line", {}, label),
      );
    const corner = element("td.sl-note", {}, "true ↓ predicted →");
    const rows = labels.map((label, row) =>
      element(
        "tr",
        {},
        heading("row")(label),
        ...this.cells[row].map((cell) => element("td", {}, cell)),
      ),
    );
    this.root = element(
      "table.sl-matrix",
      {},
      element("tr", {}, corner, ...labels.map(heading("col"))),
      ...rows,
    );
    this.root.style.setProperty("--sl-cell", `${clamp(Math.round(300 / labels.length), 19, 40)}px`);
  }

  count(row, column) {
    return this.counts[row * this.labels.length + column];
  }

  #cell(row, column) {
    const count = this.count(row, column);
    const title = `${this.labels[row]} taken for ${this.labels[column]}: ${count} of ${this.totals[row]}`;
    const onclick = () => this.choose([row, column]);
    const cell = element(
      "button",
      { type: "button", tabIndex: -1, disabled: !count, title, onclick },
      count || "",
    );
    cell.className = row === column ? "sl-right" : "sl-wrong";
    cell.style.setProperty(
      "--sl-weight",
      `${count && 14 + 50 * Math.sqrt(count / this.totals[row])}%`,
    );
    return cell;
  }

  mark(chosen) {
    this.chosen = chosen;
    this.root.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (chosen) this.cells[chosen[0]][chosen[1]].setAttribute("aria-current", "true");
  }

  /** The cells with mistakes, the fullest first. */
  get mistakes() {
    const all = this.labels.flatMap((_, row) => this.labels.map((_, column) => [row, column]));
    const wrong = all.filter(([row, column]) => row !== column && this.count(row, column));
    return wrong.sort((a, b) => this.count(...b) - this.count(...a));
  }

  /** The next cell in a direction that has any clips. */
  step([down, right]) {
    if (!this.chosen) return this.mistakes[0] ?? [0, 0];
    let [row, column] = this.chosen;
    do [row, column] = [row + down, column + right];
    while (this.cells[row]?.[column]?.disabled);
    return this.cells[row]?.[column] ? [row, column] : this.chosen;
  }
}

const story = ({ truth, predicted }) =>
  truth === predicted ? `${truth}, rightly` : `${truth} taken for ${predicted}`;

function commonest(matrix) {
  const entry = (cell) => {
    const [truth, predicted] = cell.map((at) => matrix.labels[at]);
    const parts = [
      element("b", {}, matrix.count(...cell)),
      element("span.sl-line", {}, story({ truth, predicted })),
    ];
    return element(
      "button.sl-entry",
      { type: "button", onclick: () => matrix.choose(cell) },
      ...parts,
    );
  };
  const entries = matrix.mistakes.slice(0, 10).map(entry);
  return element(
    ".sl-side",
    {},
    element("b", {}, entries.length ? "Commonest mistakes" : "No mistakes"),
    ...entries,
  );
}

export default defineView("confusion", async (view) => {
  const described = await view.request("matrix");
  const grid = new Grid(view, ({ truth, predicted }) => `${truth} → ${predicted}`);
  // A card names two labels, so the buttons say which of them a verdict is about.
  grid.onmove = () => {
    const { label } = grid.cards.current.span;
    grid.accept.textContent = `✓ Accept as ${label} (a)`;
    grid.reject.textContent = `✗ Reject as ${label} (x)`;
  };
  const title = element("b.sl-line");
  const show = newestOnly(async (cell, how) => {
    matrix.mark(cell);
    const group = cell && cell.map((at) => matrix.labels[at]);
    const arranged = await view.request("arrange", { order: "top", group });
    const about = group ? story({ truth: group[0], predicted: group[1] }) : "Every mistake";
    title.textContent = `${about}: ${counted(arranged.count, "clip")}`;
    await grid.take({ ...arranged, first: 0 }, how);
  });
  const matrix = new Matrix(described, (cell) => view.attempt(() => show(cell, { hear: true })));
  const chords = Object.keys(MOVES).map((key) => `Shift+Arrow${key}`);
  view.keys.describe("Click a cell", "Show its clips and hear the first");
  view.keys.bind(chords, "Go to the next cell", (key) =>
    matrix.choose(matrix.step(MOVES[key.slice(11)])),
  );
  view.keys.bind("m", "Show every mistake", () => matrix.choose(null));
  const all = button("Every mistake", "Key: m", () => matrix.choose(null));
  const hidden =
    described.hidden > 0 && `Left out: ${counted(described.hidden, "label")} with fewer mistakes.`;
  view.body.append(
    element(
      ".sl-split",
      {},
      element(".sl-scroller", {}, matrix.root, element(".sl-note", {}, hidden)),
      commonest(matrix),
    ),
    element(".sl-toolbar.sl-below", {}, title, all, ...grid.pager),
    grid.cards.root,
    grid.bar,
  );
  await show(null);
});
