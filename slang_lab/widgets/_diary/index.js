// The diary: days against clock time, coloured by place.

import { newestOnly } from "../_base/channel.js";
import { button, element, field } from "../_base/dom.js";
import { historyButtons } from "../_base/history.js";
import { defineView } from "../_base/view.js";
import { isSameSpan, selectSpan, toggle } from "../_parts/hearing.js";
import { Chart } from "./chart.js";
import { Days } from "./days.js";
import { Details, longest } from "./details.js";
import { Legend } from "./legend.js";
import { followPointer } from "./pointer.js";

const AROUND_A_MOMENT = 5; // Seconds.

class Diary {
  /** Where in the chosen span's recording it was clicked. */
  second = null;

  constructor(view) {
    this.view = view;
    this.chart = new Chart(view);
    const visit = (scene) => view.attempt(() => this.go(scene));
    this.legend = new Legend(view, this.chart, (place) => visit(longest(place)));
    this.details = new Details(view, this.chart, visit);
    view.body.append(this.legend.root, this.chart.root, this.details.root);
    followPointer(view, this.chart, (...what) => view.attempt(() => this.choose(...what)));
  }

  reload = newestOnly(async () => {
    const { view, chart } = this;
    const days = new Days(await view.request("overview"));
    view.empty(days.rows.length ? null : "No recordings yet. Add some with project.add(folder).");
    if (!days.rows.length) return;
    const was = chart.chosen;
    chart.choose(days.byKind.get(was?.kind)?.find((span) => isSameSpan(span, was)) ?? null);
    chart.show(days);
    this.legend.show();
    await this.details.show(this.second);
  });

  /** Choose a span, hear it, and open the timeline on it. */
  async choose(span, second = span?.start) {
    const { view, chart } = this;
    this.second = second;
    chart.choose(span);
    view.say("");
    const work = [this.details.show(second)];
    if (span && chart.days.overview.live) {
      if (span.audible) this.hear();
      else view.player.stop();
      const margin = span.place ? 0 : AROUND_A_MOMENT;
      const { recording, start, end } = span;
      selectSpan(view, span);
      work.push(view.request("show", { recording, start: start - margin, end: end + margin }));
    }
    await Promise.all(work);
  }

  go(span) {
    if (!span) return null;
    this.chart.reveal(span);
    return this.choose(span);
  }

  /** A scene's thumbnail, or the whole of any other span. */
  hear() {
    const { chosen, days } = this.chart;
    if (!chosen?.audible) return;
    const margin = chosen.end > chosen.start ? 0 : AROUND_A_MOMENT;
    const around = {
      ...chosen,
      start: Math.max(chosen.start - margin, 0),
      end: chosen.end + margin,
    };
    this.view.player.play(chosen.place ? days.thumbnail(chosen) : around);
  }

  step(scenes, forward) {
    const at = scenes.indexOf(this.chart.chosen);
    return this.go(at < 0 ? scenes[0] : scenes[at + (forward ? 1 : -1)]);
  }
}

function addControls(diary) {
  const { view, chart, details, legend } = diary;
  const bind = (keys, description, action) =>
    view.keys.bind(keys, description, (key) => chart.window && action(key));
  view.keys.describe("Click", "Hear a scene or a span, and open the timeline on it");
  view.keys.describe(["Drag", "Ctrl+wheel"], "Pan and zoom");
  bind(["ArrowLeft", "ArrowRight"], "Previous or next scene", (key) =>
    diary.step(chart.days.scenes, key === "ArrowRight"),
  );
  bind(["p", "n"], "Previous or next visit to this place", (key) =>
    diary.step(chart.chosen?.place?.visits ?? [], key === "n"),
  );
  bind("Space", "Play or stop", () => toggle(view, () => diary.hear()));
  bind("Enter", "Name the place", () => details.focus("Name"));
  bind("w", "Write a note", () => details.focus("Note"));
  bind(["+", "=", "-"], "Zoom", (key) => chart.zoom(key === "-" ? 2 : 0.5));
  bind("0", "Show everything", () => chart.zoomOut());
  bind("Escape", "Choose nothing", () => {
    legend.pin(null);
    view.player.stop();
    return diary.choose(null);
  });
  const widen = element("input", { type: "checkbox", checked: chart.widens });
  widen.onchange = () => {
    chart.widens = widen.checked;
    chart.redraw();
  };
  const whenShown = (action) => () => chart.window && action();
  view.toolbar.append(
    element(
      ".sl-group",
      {},
      button(
        "−",
        "Zoom out. Key: -",
        whenShown(() => chart.zoom(2)),
      ),
      button(
        "+",
        "Zoom in. Key: +",
        whenShown(() => chart.zoom(0.5)),
      ),
      button(
        "All",
        "Key: 0",
        whenShown(() => chart.zoomOut()),
      ),
    ),
    element(".sl-spacer"),
    field("Widen short recordings (the thin line shows their true length)", widen),
    element(".sl-group.sl-kernel", {}, ...historyButtons(view)),
  );
}

export default defineView("diary", async (view) => {
  const diary = new Diary(view);
  addControls(diary);
  view.on("project", () => diary.reload());
  view.onModel("change:finding", () => view.attempt(diary.reload));
  await diary.reload();
  const names = Object.entries(view.model.get("finding") ?? {})
    .filter(([name, state]) => !state && (name === "scenes" || diary.chart.days?.overview.unasked))
    .map(([name]) => name);
  if (names.length) await view.request("find", { names });
});
