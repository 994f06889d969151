import { element } from "../base/dom.js";
import { drawThumbnail } from "../base/picture.js";
import { defineView } from "../base/view.js";

export default defineView("timeline", async (view) => {
  const canvas = element("canvas", { onclick: () => view.select({ span }) });
  view.body.append(canvas);
  const span = await view.request("first");
  const [picture] = await view.thumbnails([span], 1000, 240, { context: 0 });
  const draw = () => drawThumbnail(canvas, picture, view.theme);
  view.on("theme", draw);
  view.on("resize", draw);
  view.keys.bind("Space", "Play", () => view.player.play(span, { loop: true }));
  view.keys.bind("Escape", "Stop", () => view.player.stop());
  draw();
});
