// The Record button, the last take, and what the view says of where sound goes.

import { button, element } from "../_base/dom.js";
import { duration, elapsed, frequency } from "../_base/format.js";
import { update } from "./update.js";

const HINT = "Keep what is heard, in the project";
const REPLAYED = "A replayed file is kept already";

export class Keeping {
  #name = element("span.sl-note.sl-line");

  constructor(view, session) {
    Object.assign(this, { view, session });
    const toggle = () => session.record(!session.recording);
    const open = () => view.request("show", { recording: session.news.kept[0].recording });
    this.record = button("Record", HINT, () => view.attempt(toggle));
    const opener = button("Open", "Show it in a timeline", () => view.attempt(open));
    this.kept = element(".sl-group.sl-kept", { hidden: true }, this.#name, opener);
  }

  show() {
    const { news, listening, recording } = this.session;
    const { stream, kept: [last] = [] } = news ?? {};
    const isFile = Boolean(listening && stream?.listening && stream.is_file);
    const title = isFile ? REPLAYED : HINT;
    update(this.record, { disabled: !listening || isFile, ariaPressed: String(recording), title });
    update(this.kept, { hidden: !last });
    const textContent = last ? `Kept ${last.recording}, ${duration(last.seconds)}` : "";
    update(this.#name, { textContent });
    if (!news) return;
    const heard = stream && `${stream.name} at ${frequency(stream.rate)}, ${elapsed(stream.now)}`;
    const status = stream ? `${heard}; ${this.#storage()}` : "Choose a source, and click Listen.";
    update(this.view.status, { textContent: status });
  }

  #storage() {
    const { news, recording } = this.session;
    const places = news.destinations.filter(Boolean);
    const said = [
      recording && `recording ${news.writing ?? ""}`.trim(),
      places.length && `clips of events are kept in ${places.join(" and ")}`,
      news.destinations.includes(null) && "your own actions get the sound of events",
    ].filter(Boolean);
    const more = news.kept.length || news.taught.length ? " more" : "";
    return said.join("; ") || `nothing${more} is kept unless you teach or record`;
  }
}
