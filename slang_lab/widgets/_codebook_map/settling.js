// The wait for UMAP, and the move from the first layout to its own.

const ASKED_EVERY = 1000;
const MOVE = 900;
const NAMES = { umap: "UMAP", pca: "Principal components", axes: "" };

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function told({ method, working, problem }) {
  if (problem) return `${NAMES[method]}. UMAP failed: ${problem}`;
  return working ? `${NAMES[method]}, until UMAP is ready` : NAMES[method];
}

async function glide(plane, to, isWanted) {
  const [from, began] = [plane.places, performance.now()];
  const length = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : MOVE;
  for (let share = 0; share < 1 && isWanted();) {
    share = Math.min((performance.now() - began) / length, 1);
    const eased = share * share * (3 - 2 * share);
    plane.show(to.map((value, at) => from[at] + (value - from[at]) * eased));
    await new Promise(requestAnimationFrame);
  }
}

/** Show `placement`, and then UMAP's when it comes, for as long as `isCurrent`. */
export async function settle(view, plane, placement, note, isCurrent) {
  const isWanted = () => isCurrent() && !view.signal.aborted;
  plane.axes = placement.axes;
  plane.show(placement.places);
  for (;;) {
    note.textContent = note.title = told(placement);
    plane.root.dataset.method = placement.method;
    if (!placement.working) return;
    await pause(ASKED_EVERY);
    if (!isWanted()) return;
    placement = await view.request("placement", { known: placement.method });
    // Points must not move from under a lasso.
    while (plane.outline) await pause(ASKED_EVERY / 4);
    if (placement.places) await glide(plane, placement.places, isWanted);
    if (!isWanted()) return;
  }
}
