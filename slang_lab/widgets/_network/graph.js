// One alphabet's network, as the kernel describes it, and what follows from that.

const EDGES_PER_SNIP = 2.5;

function convexHull(points, x, y) {
  const sorted = points.toSorted((a, b) => x(a) - x(b) || y(a) - y(b));
  const turn = (a, b, c) => (x(b) - x(a)) * (y(c) - y(a)) - (y(b) - y(a)) * (x(c) - x(a));
  const half = (list) => {
    const kept = [];
    for (const point of list) {
      while (kept.length > 1 && turn(kept.at(-2), kept.at(-1), point) <= 0) kept.pop();
      kept.push(point);
    }
    return kept;
  };
  return [...half(sorted), ...half(sorted.toReversed())];
}

export class Graph {
  constructor(described) {
    Object.assign(this, described);
    const { places, count } = this;
    const [x, y] = [(snip) => places[2 * snip], (snip) => places[2 * snip + 1]];
    this.snips = this.letters.map((_, snip) => snip);
    this.total = count.reduce((sum, each) => sum + each, 0) || 1;
    const groups = [...new Set(this.community)].map((group) =>
      this.snips.filter((snip) => this.community[snip] === group),
    );
    /** The outline of each community, as snips. */
    this.shores = groups.map((members) => convexHull(members, x, y));
    const gap = (a) =>
      Math.min(...this.snips.map((b) => (a === b ? 2 : Math.hypot(x(a) - x(b), y(a) - y(b)))));
    this.spacing = this.snips.map(gap).sort((a, b) => a - b)[this.snips.length >> 3];
    // Background snips can be thousands of times commoner than a call's, so sizes are compressed.
    const most = Math.max(...count, 1);
    this.sizes = this.snips.map((snip) => 0.5 + 0.5 * (count[snip] / most) ** 0.45);
  }

  /** The chance that `snip` becomes each other snip. */
  probabilities(snip) {
    const { firsts, members, probabilities } = this.confusion;
    const row = Array.from(members.slice(firsts[snip], firsts[snip + 1]));
    return new Map(row.map((member, at) => [member, probabilities[firsts[snip] + at]]));
  }

  /** The members of a halo with their mean chance over the chosen snips, the likeliest first. */
  halo({ snips, halo }) {
    const rows = snips.map((snip) => this.probabilities(snip));
    const chance = (member) =>
      rows.reduce((sum, row) => sum + (row.get(member) ?? 0), 0) / rows.length;
    return new Map(halo.map((member) => [member, chance(member)]).sort((a, b) => b[1] - a[1]));
  }

  /** How many edges of a kind are drawn: they are listed from the strongest down. */
  shown(kind, threshold) {
    const { weights } = this.edges[kind];
    if (threshold == null)
      return Math.min(Math.round(EDGES_PER_SNIP * this.snips.length), weights.length);
    const weaker = weights.findIndex((weight) => weight < threshold);
    return weaker < 0 ? weights.length : weaker;
  }
}
