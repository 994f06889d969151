// Brings a report or an exported notebook to life. The body is `data-ready` when all has begun.

/* global Plotly */
import { Clips } from "./clips.js";
import { frozenModel } from "./frozen.js";

const data = JSON.parse(document.getElementById("data").textContent);
const clips = new Clips(data.clips);
const models = data.views.map((frozen) => frozenModel(frozen, clips, share));

/** Views that have one `link` follow each other's choice of a span or of snips. */
function share(from, changes) {
  const link = from.get("link");
  const others = models.filter((each) => each !== from && each.get("link") === link);
  if (link != null) others.forEach((each) => each.follow(changes));
}

async function mount(el) {
  const frozen = data.views[el.dataset.view];
  const script = new Blob([data.scripts[frozen.folder]], { type: "text/javascript" });
  const { default: view } = await import(URL.createObjectURL(script));
  view.render({ model: models[el.dataset.view], el });
}

function plot(el) {
  const figure = data.figures[el.dataset.figure];
  return Plotly.newPlot(el, { ...figure, config: { responsive: true, displaylogo: false } });
}

await Promise.all([
  ...Array.from(document.querySelectorAll("[data-view]"), mount),
  ...Array.from(document.querySelectorAll("[data-figure]"), plot),
]);
document.body.dataset.ready = "";
