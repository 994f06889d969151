// Live sound: its picture, its snips, and what is detected in it.

import { button, element, menu } from "../_base/dom.js";
import { duration } from "../_base/format.js";
import { historyButtons, turned } from "../_base/history.js";
import { defineView } from "../_base/view.js";
import { Glow } from "./glow.js";
import { microphones } from "./microphone.js";
import { Keeping } from "./keeping.js";
import { Panel } from "./panel.js";
import { Scroll } from "./scroll.js";
import { Session } from "./session.js";
import { Teaching } from "./teaching.js";
import { update } from "./update.js";

class Live {
  #offers = null;
  #alphabet = { asked: null, loaded: null };
  #problems = null;

  constructor(view) {
    this.view = view;
    this.session = new Session(view, (isNews) => this.#show(isNews));
    this.scroll = new Scroll(view, () => ({ graph: this.#graph, marks: this.#marks() }));
    this.glow = new Glow(view);
    this.panel = new Panel(view, this.session);
    this.teaching = new Teaching(view, this.session);

    this.toggle = button("Listen", "Start or stop listening", () => view.attempt(this.#toggle));
    this.source = menu("Source", [], "", () => {});
    this.keeping = new Keeping(view, this.session);
    this.on = element("b.sl-on", { hidden: true }, "● Microphone on");
    this.lost = element("b.sl-lost");
    const spacer = element(".sl-spacer");
    const { record, kept } = this.keeping;
    view.toolbar.append(this.toggle, this.source, record, kept, spacer, this.lost, this.on);
    const turn = async (way) => {
      this.teaching.tell(turned(way, await view.save(way)));
      await this.session.refresh();
    };
    this.teaching.root.append(element(".sl-spacer"), ...historyButtons(view, turn));
    view.on("project", () => view.request("relearn").then(this.session.refresh));
    this.waiting = element(".sl-note.sl-unlearned");
    this.glow.plane.root.append(this.waiting);
    const lower = element(".sl-split", {}, this.glow.plane.root, this.panel.root);
    view.body.append(this.scroll.canvas, this.scroll.transcript, this.teaching.root, lower);
    const { signal } = view;
    navigator.mediaDevices?.addEventListener("devicechange", () => this.#offer(), { signal });
  }

  async start() {
    this.#offers = await this.view.request("offers");
    await Promise.all([this.#offer(), this.session.refresh()]);
  }

  /** A given sound card comes first, then the microphones, so a replay is the fallback. */
  async #offer() {
    const { given, recordings } = this.#offers;
    const whose = given?.replayed ? "Replay" : "Python's";
    const own = given ? [["given:", `${whose} ${given.name}`]] : [];
    const heard = (await microphones()).map(([id, text]) => [`microphone:${id}`, text]);
    const replays = recordings.map((each) => [`recording:${each}`, `Replay ${each}`]);
    const sources = given?.replayed ? [...heard, ...own] : [...own, ...heard];
    const choices = [...sources, ...replays, ["demo:", "Replay the demo"]];
    const chosen = choices.find(([key]) => key === this.source.input.value) ?? choices[0];
    this.source.offer(choices, chosen[0]);
  }

  #toggle = async () => {
    if (this.session.listening) return this.session.stop();
    const [, kind, name] = this.source.input.value.match(/^(\w+):(.*)$/s);
    this.view.problem.hidden = this.toggle.disabled = true;
    this.view.focus();
    try {
      await this.session.begin(kind, name);
    } finally {
      this.toggle.disabled = false;
    }
    return this.#offer(); // With permission, the devices have names.
  };

  /** Null until the snips that arrive are those of the network that is drawn. */
  get #graph() {
    return this.#alphabet.loaded === this.session.news.alphabet ? this.glow.graph : null;
  }

  #marks() {
    const { theme } = this.view;
    const { stream, examples } = this.session.news;
    const own = this.panel.events.filter(({ recording }) => recording === stream.name);
    const { since } = this.teaching;
    return [
      ...own.map((each) => ({ ...each, color: theme.good })),
      ...examples.map(([start, end]) => ({ start, end, color: theme.glow })),
      ...stream.gaps.map(([start, end]) => ({ start, end, color: theme.bad, label: "lost" })),
      ...(since === null ? [] : [{ start: since, end: stream.edge, color: theme.accent }]),
    ];
  }

  #show(isNews) {
    const { news, microphone, listening, behind } = this.session;
    if (isNews) this.#take(news);
    update(this.toggle, { textContent: listening ? "Stop" : "Listen" });
    if (microphone) update(this.toggle, { disabled: false });
    update(this.source.input, { disabled: listening });
    this.keeping.show();
    const isOn = microphone || (listening && news.stream.name.startsWith("microphone"));
    update(this.on, { hidden: !isOn });
    const lost = (news?.stream?.lost ?? 0) + (microphone?.dropped ?? 0);
    const notices = [
      behind && `Kernel busy, ${duration(behind)} behind`,
      lost && `${duration(lost)} lost`,
    ];
    update(this.lost, { textContent: notices.filter(Boolean).join("; ") });
    this.teaching.show();
  }

  #take(news) {
    const { view } = this;
    const { stream, alphabet, due } = news;
    if (alphabet !== this.#alphabet.asked) view.attempt(() => this.#load(alphabet));
    if (news.problems > (this.#problems ?? 0)) view.fail(new Error(news.problem[0]));
    this.#problems = news.problems;
    const left = Math.max(Math.ceil(due - (stream?.listening ? stream.now : 0)), 0);
    const countdown = `The project learns its alphabets after ${left} s more of sound.`;
    update(this.waiting, { textContent: alphabet ? "" : countdown });
    this.panel.show(news);
    if (stream) this.scroll.add(stream);
    if (stream?.snips && this.#graph) this.glow.light(stream.snips.at(-1), stream.halo);
  }

  async #load(alphabet) {
    this.#alphabet.asked = alphabet;
    this.glow.load(await this.view.request("alphabet"));
    this.#alphabet.loaded = alphabet;
    this.scroll.redraw();
  }
}

export default defineView("live", (view) => new Live(view).start());
