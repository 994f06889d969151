// Loads a view's modules from memory. Python fills in [name, source] pairs, the entry last.

const modules = [/* modules */];
const addresses = new Map();
for (const [name, source] of modules) {
  const linked = source.replace(/(?<=from ")view:([^"]+)/g, (_, needed) => addresses.get(needed));
  addresses.set(name, URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
}
const entry = await import(addresses.get(modules.at(-1)[0]));
addresses.forEach((address) => URL.revokeObjectURL(address));

export default entry.default;
