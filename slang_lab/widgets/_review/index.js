// The review grid.

import { newestOnly } from "../_base/channel.js";
import { menu } from "../_base/dom.js";
import { defineView } from "../_base/view.js";
import { Grid } from "./grid.js";
import { teach } from "./loop.js";
import { Why } from "./why.js";

const ORDERS = [
  ["top", "top score first"],
  ["random", "at random"],
  ["bands", "across score bands"],
  ["table", "as in the table"],
];

async function browse(view, grid) {
  let groups = [];
  const arrange = newestOnly(async () => {
    const chosen = label.input.value;
    const group = groups[chosen]?.[0] ?? null;
    const arranged = await view.request("arrange", { order: order.input.value, group });
    groups = arranged.groups;
    const choices = groups.map(([text, count], at) => [at, `${text || "no label"} (${count})`]);
    label.offer([["all", "all"], ...choices], chosen);
    label.hidden = groups.length < 2;
    view.empty(
      arranged.count ? null : "There are no spans to review. A lower threshold may find some.",
    );
    await grid.take(arranged);
  });
  const rearrange = () => view.attempt(arrange);
  const order = menu("Order", ORDERS, grid.options.order, rearrange);
  const label = menu("Label", ["all"], "all", rearrange);
  view.toolbar.prepend(order, label);
  await arrange();
}

export default defineView("review", async (view) => {
  const grid = new Grid(view);
  view.toolbar.append(...grid.pager);
  view.body.append(grid.cards.root, grid.bar, grid.tally.root);
  if (grid.options.explains) {
    const why = new Why(view, grid);
    grid.onmove = why.show;
    grid.pager[0].after(why.button);
    view.body.append(why.root);
  }
  await (grid.options.loops ? teach(view, grid) : browse(view, grid));
});
