// The review loop: after each page the model learns again, and its learning curve grows.

import { multiples, roundStep } from "../_base/axes.js";
import { button, element, menu, surface } from "../_base/dom.js";
import { disc } from "../_parts/plane.js";

const KINDS = [
  ["informative", "the most informative"],
  ["likeliest", "the likeliest"],
];
const MARGINS = { left: 40, right: 14, above: 8, below: 18 };

function drawCurve(canvas, curve, theme) {
  const context = surface(canvas);
  const [right, floor] = [canvas.clientWidth - MARGINS.right, canvas.clientHeight - MARGINS.below];
  const most = Math.max(curve.at(-1).verdicts, 24);
  const x = (verdicts) => MARGINS.left + ((right - MARGINS.left) * verdicts) / most;
  const y = (share) => floor - (floor - MARGINS.above) * share;
  Object.assign(context, {
    font: `11px ${theme.font}`,
    textAlign: "right",
    textBaseline: "middle",
  });
  for (const share of [0, 0.5, 1]) {
    context.fillStyle = theme.line;
    context.fillRect(x(0), y(share), right - x(0), 1);
    context.fillStyle = theme.faint;
    context.fillText(share, x(0) - 6, y(share));
  }
  context.textAlign = "center";
  for (const tick of multiples(roundStep(most / 8), 0, most))
    context.fillText(tick, x(tick), floor + 11);
  const measured = curve.filter((row) => row.average_precision != null);
  const points = measured.map((row) => [x(row.verdicts), y(row.average_precision)]);
  Object.assign(context, { strokeStyle: theme.accent, fillStyle: theme.accent, lineWidth: 2 });
  context.beginPath();
  points.forEach((point) => context.lineTo(...point));
  context.stroke();
  for (const point of points) {
    disc(context, ...point, 3);
    context.fill();
  }
}

function summary(label, { right, wrong, average_precision: precision }) {
  const text =
    precision == null
      ? "Average precision: needs both right and wrong examples"
      : `Average precision ${precision.toFixed(2)}, each verdict left out in turn`;
  return [
    element("b.sl-line", {}, `Learning curve of ${label}, by verdicts`),
    element("", {}, text),
    element(".sl-note", {}, `Learned from ${right} right and ${wrong} wrong.`),
  ];
}

export async function teach(view, grid) {
  const canvas = element("canvas", { role: "img", "aria-label": "Learning curve" });
  const words = element("");
  let [curve, asking] = [null, null];
  const draw = () => curve && drawCurve(canvas, curve, view.theme);
  const ask = async (resume) => {
    view.say("Learning from the verdicts…");
    const likeliest = kind.input.value === "likeliest";
    const proposed = await view.request("propose", { likeliest, resume });
    curve = proposed.curve;
    words.replaceChildren(...summary(proposed.label, curve.at(-1)));
    draw();
    const isOver = proposed.first === proposed.count;
    await grid.take(proposed, { quiet: resume || isOver });
    if (!isOver) return;
    grid.cards.point(-1);
    view.say("There is nothing left to ask about.");
  };
  // Asking twice at once would pass over a page that nobody has seen.
  const propose = (resume = false) => (asking ??= ask(resume).finally(() => (asking = null)));
  const kind = menu("Next, propose", KINDS, "informative", () => {});
  const again = button("Retrain (r)", "Pass over the rest of the page", () =>
    view.attempt(propose),
  );
  view.keys.bind("r", "Retrain now, and pass over the rest of the page", () => propose());
  view.toolbar.prepend(kind, again);
  grid.tally.root.replaceWith(element(".sl-curve", {}, words, canvas));
  grid.onend = propose;
  view.on("theme", draw);
  view.on("resize", draw);
  await propose(true);
}
