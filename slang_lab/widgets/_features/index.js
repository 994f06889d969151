// The feature explorer.

import { newestOnly } from "../_base/channel.js";
import { button, clamp, element, pointAt } from "../_base/dom.js";
import { counted, duration, elapsed, frequency } from "../_base/format.js";
import { defineView } from "../_base/view.js";
import { buildControls } from "./controls.js";
import { Panels } from "./panels.js";

function summary({ excerpt, grid, empty_bands: empty }, frames) {
  const length = duration(excerpt.end - excerpt.start);
  const place = `${excerpt.recording} from ${elapsed(excerpt.start, 2)}`;
  return [
    `${place}: ${excerpt.is_cut ? "the first " : ""}${length} in ${counted(frames, "frame")}`,
    `one every ${duration(grid.hop)}`,
    empty && `${counted(empty, "band")} empty, so lengthen the frame or narrow the range`,
  ]
    .filter(Boolean)
    .join("; ");
}

function valueText(panels, canvas, frame, y) {
  const panel = panels.shown.panels.find((each) => each.name === canvas.dataset.feature);
  if (!panel) return "";
  const [count, frames] = panel.values.shape;
  const at = clamp(Math.floor((y / canvas.clientHeight) * count), 0, count - 1);
  const name = panel.frequencies ? frequency(panel.frequencies[at]) : panel.names?.[at];
  const value = Number(panel.values[at * frames + frame].toPrecision(3));
  return `frame ${frame}, ${panel.name} ${name ?? count - 1 - at}: ${value}`;
}

function followPlayhead(view, panels) {
  let isFollowing = false;
  const follow = () => {
    const { passage, position } = view.player;
    const excerpt = panels.shown?.excerpt;
    isFollowing = Boolean(passage && excerpt) && passage.recording === excerpt.recording;
    panels.playhead.hidden = !isFollowing;
    if (!isFollowing || view.signal.aborted) return;
    panels.playhead.style.left = `${panels.x(position - excerpt.start)}px`;
    requestAnimationFrame(follow);
  };
  view.player.onChange(() => isFollowing || follow());
}

export default defineView("explorer", async (view) => {
  const choices = await view.request("choices");
  if (!choices.span) {
    view.empty('No recordings yet. Run project.add("folder"), then this cell again.');
    return;
  }
  const settings = { span: choices.span, grid: choices.grid, features: choices.chosen };
  const panels = new Panels(view);
  const pointed = element("span");
  view.status.after(pointed);
  let frame = null;
  const pointTo = (wanted) => {
    frame = clamp(wanted, 0, panels.frames - 1);
    panels.pointAt(frame);
  };

  const update = newestOnly(async () => {
    const { grid } = settings;
    const columns = panels.over.clientWidth || 800;
    const request = view.request("explore", { ...settings, columns });
    // What is drawn must not pass for the result of settings that were refused.
    view.body.classList.toggle("sl-stale", !(await request.catch(() => null)));
    const share = frame === null ? 0.5 : frame / panels.frames;
    panels.show({ ...(await request), grid }, new Map(choices.features));
    pointTo(Math.round(share * panels.frames));
    view.problem.hidden = true;
    view.say(summary(panels.shown, panels.frames));
  });

  const play = () => view.player.play(panels.shown?.excerpt ?? settings.span);
  const toggle = () => (view.player.passage ? view.player.stop() : play());
  const playButton = button("▶ Play", "Play or stop (Space)", toggle);
  view.player.onChange(() => (playButton.textContent = view.player.passage ? "■ Stop" : "▶ Play"));
  view.toolbar.append(playButton);
  view.keys.bind("Space", "Play or stop; so does a click", toggle);
  view.keys.bind(["ArrowLeft", "ArrowRight"], "Look at the previous or next frame", (key) => {
    if (panels.shown) pointTo(frame + (key === "ArrowLeft" ? -1 : 1));
  });
  buildControls(view, choices, settings, () => view.attempt(update));
  followPlayhead(view, panels);

  panels.list.onclick = toggle;
  panels.list.onpointermove = (event) => {
    if (!event.target.matches(".sl-picture")) return;
    const { x, y } = pointAt(event, event.target);
    const { grid } = panels.shown;
    pointTo(Math.round((x / panels.x(1) - grid.window / 2) / grid.hop));
    pointed.textContent = valueText(panels, event.target, frame, y);
  };
  panels.list.onpointerleave = () => (pointed.textContent = "");
  view.on("selection", ({ changed }) => {
    if (!changed.includes("span") || !view.selection.span) return null;
    settings.span = view.selection.span;
    return update();
  });
  const redraw = () => {
    if (!panels.shown) return;
    panels.draw();
    panels.pointAt(frame);
  };
  view.on("theme", redraw);
  view.on("resize", redraw);
  await update();
});
