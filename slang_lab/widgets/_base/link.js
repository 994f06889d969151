// Loads a view's modules from memory. Python fills in [name, source] pairs, the entry last.

const [modules, isWidget] = [/* modules */];
const addresses = new Map();
for (const [name, source] of modules) {
  const linked = source.replace(/(?<=from ")view:([^"]+)/g, (_, needed) => addresses.get(needed));
  addresses.set(name, URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
}
const entry = import(addresses.get(modules.at(-1)[0])).finally(() =>
  addresses.forEach((address) => URL.revokeObjectURL(address)),
);

// anywidget drops every message to a widget whose script takes over 2 s to load.
const render = async (context) => (await entry).default.render(context);
export default isWidget ? { render } : (await entry).default;
