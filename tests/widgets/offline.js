// Shows the diary on a plain page, with the stand-in for its model.

window.start = async (overview, ...scripts) => {
  const addresses = scripts.map((it) => new Blob([it], { type: "text/javascript" }));
  const [view, standIn] = await Promise.all(addresses.map((it) => import(URL.createObjectURL(it))));
  const model = standIn.default({ selected: {} }, { overview: () => JSON.parse(overview) });
  view.default.render({ model, el: document.body });
};
