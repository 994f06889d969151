// A model that answers a view from what Python recorded: see reporting/frozen.py.

import { NEEDS_PROJECT, standIn } from "../_base/standin.js";
import { bytesOf } from "./clips.js";

const MOST_IN_TURN = 48;

const agrees = (recorded, asked) =>
  Object.keys(recorded).every((key) => JSON.stringify(recorded[key]) === JSON.stringify(asked[key]));

export function frozenModel({ state, answers, halos, buffers }, clips, share) {
  // A review's pages depend on how it was last arranged.
  let arranged = {};
  const recall = (method, asked) => {
    if (method === "arrange") arranged = asked;
    const found = answers[method].find(([values]) => agrees(values, { ...arranged, ...asked }));
    if (!found) throw new Error(NEEDS_PROJECT);
    return found[1];
  };
  const recorded = Object.keys(answers).map((name) => [name, (asked) => recall(name, asked)]);

  function select(changes) {
    follow(changes);
    const { alphabet, snips, halo, mass } = model.get("selected");
    if ("span" in changes) share(model, { span: changes.span, band: changes.band ?? null });
    if (halos && ("snips" in changes || "mass" in changes))
      share(model, { alphabet, snips, halo, mass });
  }

  function follow(changes) {
    // A network or a map holds one alphabet, and other views hold no halo's places.
    if ("halo" in changes && (!halos || changes.alphabet !== state.selected.alphabet)) return;
    const next = { ...model.get("selected"), ...changes };
    if (halos) {
      const within = (snip) => halos[snip].filter(([, from]) => from < next.mass);
      next.halo = [...new Set(next.snips.flatMap(within).map(([member]) => member))];
    }
    model.set("selected", next);
  }

  const exemplar = (snip) => recall("exemplars", { snip }).map((span) => ({ ...span, snip }));
  const derived = {
    select,
    thumbnails: ({ spans }) => Promise.all(spans.map((span) => clips.picture(span))),
    sound: (span) => clips.sound(span, span.rate),
    snip_sound: ({ snips, rate }) =>
      clips.inTurn(snips.slice(0, MOST_IN_TURN).flatMap(exemplar), rate),
    type_sound: ({ label, rate }) => clips.inTurn(recall("examples", { label }).spans, rate),
    path: ({ end }) => ({ snips: [], times: [], until: end }),
  };
  const model = standIn(state, { ...derived, ...Object.fromEntries(recorded) }, buffers.map(bytesOf));
  return Object.assign(model, { follow });
}
