// The page's own stopwatch for benchmarks/timeline.py. Times are in milliseconds.

const stopwatch = { input: 0, drawn: 0, picture: "" };
window.stopwatch = stopwatch;

for (const name of ["keydown", "pointerup"]) {
  window.addEventListener(name, (event) => (stopwatch.input = event.timeStamp), true);
}

// The timeline sets `data-drawn` once its picture is the exact one for what is in view.
new MutationObserver(([{ target }]) => {
  const { drawn } = target.dataset;
  if (!drawn || drawn === stopwatch.picture) return;
  Object.assign(stopwatch, { picture: drawn, drawn: performance.now() });
}).observe(document.body, { subtree: true, attributeFilter: ["data-drawn"] });

stopwatch.firstPicture = async (code) => {
  Object.assign(stopwatch, { input: performance.now(), drawn: 0, picture: "" });
  await window.lab.show(code);
};
