// The overview of diary/pages.py, cut into rows. Times within a row count from its beginning.

import { clock, date, duration, elapsed } from "../_base/format.js";

const WEEKDAYS = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"]; // From 1 January 1970.
const MOST_LEVELS = 3;

/** The parts of `from` to `to` in rows of `length`, as [row, from, to]. */
function* cut(from, to, length) {
  let row = Math.floor(from / length + 1e-9);
  do yield [row, Math.max(from - row * length, 0), Math.min(to - row * length, length)];
  while (++row * length < to - 1e-3);
}

/** The seconds that marks in order of time cover, counting none twice. */
export function covered(marks) {
  let [total, reached] = [0, 0];
  for (const { from, to } of marks) {
    total += Math.max(to - Math.max(from, reached), 0);
    reached = Math.max(reached, to);
  }
  return total;
}

export class Days {
  #runs = new Map();
  /** The spans of "scene", "note" and each lane's name. */
  byKind = new Map();
  /** Whether only some spans can be heard. */
  isPartial = false;

  constructor(overview) {
    this.overview = overview;
    this.sections = overview.sections.map((each) => ({ ...each, byNumber: new Map() }));
    this.#addRuns(overview.recordings);
    this.places = overview.scenes.labels.map((name, at) => {
      const { seconds, hours, hues } = overview.scenes;
      return { name, seconds: seconds[at], hours: hours[at], hue: hues[at], visits: [] };
    });
    this.lanes = overview.lanes.map(({ name, seconds, hours }, at) => {
      return { name, seconds: seconds[0], hours: hours[0], lane: at };
    });
    this.scenes = this.#spans(overview.scenes, (row) => row.scenes, "scene");
    for (const scene of this.scenes) {
      scene.place = this.places[overview.scenes.label[scene.index]];
      scene.inferred = Boolean(overview.scenes.inferred[scene.index]);
      scene.pictured = overview.scenes.pictured?.includes(scene.index) ?? true;
      scene.place.visits.push(scene);
    }
    overview.lanes.forEach((lane, at) => this.#spans(lane, (row) => row.lanes[at], lane.name));
    this.notes = this.#spans(overview.notes, (row) => row.notes, "note");
    this.notes.forEach((note) => (note.id = overview.notes.id[note.index]));
    this.rows = this.sections.flatMap((section) => section.rows);
    this.rows.forEach((row) => this.#addEntries(row));
  }

  #row(section, number) {
    if (!section.byNumber.has(number)) {
      const origin = number * section.length;
      const title = section.clocked
        ? `${WEEKDAYS[((number % 7) + 7) % 7]} ${date(origin)}`
        : `from ${elapsed(origin)}`;
      const lists = { runs: [], scenes: [], notes: [], lanes: this.overview.lanes.map(() => []) };
      section.byNumber.set(number, { section, number, origin, title, ...lists });
    }
    return section.byNumber.get(number);
  }

  /** A run is the part of one row in which the recorder ran without a break. */
  #addRuns({ name, section, at, duration: lengths, run: runs }) {
    name.forEach((_, index) => {
      const own = this.sections[section[index]];
      for (const [number, from, to] of cut(at[index], at[index] + lengths[index], own.length)) {
        const [key, row] = [`${runs[index]} ${number}`, this.#row(own, number)];
        if (!this.#runs.has(key)) row.runs.push(this.#runs.set(key, { row, from, to }).get(key));
        const run = this.#runs.get(key);
        Object.assign(run, { from: Math.min(run.from, from), to: Math.max(run.to, to) });
      }
    });
    for (const each of this.sections) {
      each.rows = [...each.byNumber.values()].sort((a, b) => a.number - b.number);
      for (const row of each.rows) {
        row.runs.sort((a, b) => a.from - b.from);
        // The seconds into which a run may be widened. The last gets as many as the one before.
        row.runs.forEach((run, place) => {
          const last = Math.min(row.runs[place - 1]?.room ?? Infinity, each.length - run.from);
          run.room = row.runs[place + 1] ? row.runs[place + 1].from - run.from : last;
        });
      }
    }
  }

  /** Spans in order of time. Each gets a mark in the list that `listOf` gives for its rows. */
  #spans({ recording, start, end, label, labels, audible }, listOf, kind) {
    const { name, section, at, run: runs } = this.overview.recordings;
    const spans = Array.from(recording, (own, index) => {
      const times = { start: start[index], end: end[index], at: at[own] + start[index] };
      return { kind, index, own, recording: name[own], label: labels[label[index]], ...times };
    });
    // A page with no kernel lists the few that it holds.
    this.isPartial ||= Boolean(audible);
    spans.forEach((span) => (span.audible = this.overview.live && !this.isPartial));
    audible?.forEach((index) => (spans[index].audible = true));
    spans.sort((a, b) => section[a.own] - section[b.own] || a.at - b.at);
    for (const span of spans) {
      span.section = this.sections[section[span.own]];
      const { length } = span.section;
      for (const [number, from, to] of cut(span.at, span.at + span.end - span.start, length)) {
        // A moment at the very end of a row has no run in the next.
        const run = this.#runs.get(`${runs[span.own]} ${number}`);
        const before = run ?? this.#runs.get(`${runs[span.own]} ${number - 1}`);
        if (!before) continue;
        const mark = run
          ? { span, run, from, to }
          : { span, run: before, from: length, to: length };
        listOf(before.row).push(mark);
        span.mark ??= mark;
      }
    }
    this.byKind.set(kind, spans);
    return spans;
  }

  /** Calendar entries that share time go on different levels. */
  #addEntries(row) {
    const { origin, section } = row;
    const reached = [];
    const isToday = ({ from, to }) =>
      from < origin + section.length && (to > origin || from >= origin);
    row.entries = this.overview.calendar
      .filter((entry) => section.clocked && isToday(entry))
      .map((entry) => {
        const [from, to] = [Math.max(entry.from - origin, 0), entry.to - origin];
        const free = [...reached, 0].findIndex((until) => until <= from);
        const level = Math.min(free, MOST_LEVELS - 1);
        reached[level] = Math.max(reached[level] ?? 0, to);
        return { entry, from, to, level };
      });
    row.levels = reached.length;
  }

  /** The shares of a row from the first sound of any day to the last. */
  get extent() {
    const sides = this.rows.map(({ runs, section }) => {
      const { from, to, room } = runs.at(-1);
      const end = runs.length > 1 ? Math.max(to, from + room) : to;
      return [runs[0].from / section.length, end / section.length];
    });
    return [Math.min(...sides.map(([low]) => low)), Math.max(...sides.map(([, high]) => high))];
  }

  /** A scene's audio thumbnail, as a span. */
  thumbnail(scene) {
    const start = this.overview.scenes.typical[scene.index];
    const end = Math.min(start + this.overview.thumbnail, scene.end);
    const at = scene.section.clocked ? scene.at + start - scene.start : null;
    return { recording: scene.recording, start, end, clock: at, scene };
  }
}

/** A second of a span's recording, by the clock if it has one. */
export const timeOf = (span, second) =>
  span.section.clocked ? clock(span.at + second - span.start) : elapsed(second);

export function whenText(span) {
  const day = span.section.clocked ? span.mark.run.row.title : span.recording;
  const lasts = span.end > span.start ? `, ${duration(span.end - span.start)}` : "";
  return `${day} at ${timeOf(span, span.start)}${lasts}`;
}

export function entryText({ label, location, from, to, all_day: allDay }) {
  const times = allDay ? "All day" : [from, to].map((at) => clock(at).slice(0, 5)).join(" to ");
  return [label, times, location].filter(Boolean).join(" · ");
}
