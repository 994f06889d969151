// Shows a view on a plain page, with the stand-in for its model.

const load = (source) =>
  import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));

window.start = async (view, standIn) => {
  const answers = { choices: () => ({ span: null }) };
  const model = (await load(standIn)).default({ selected: {} }, answers);
  (await load(view)).default.render({ model, el: document.body });
};
