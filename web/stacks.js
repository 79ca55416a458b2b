// Time by stack: CPU samples, GPU work under its launches, or the self time of spans.
import { baseName } from "./format.js";
import { entryOf, runningSum } from "./parts.js";

/** @typedef {{self: number, total: number}} Cost */
/** @typedef {Cost & {label: Label, file: string, line: number}} Hotspot */

const LIBRARY = /^\/(usr\/)?(local\/)?lib|-packages\/|\.so\.\d|\/libcauseway|\/python[\d.]*$/;

/**
 * @param {string} kind
 * @param {string} module
 */
function kindOfCode(kind, module) {
  if (kind !== "code") return kind;
  if (/\.py$|^</.test(module)) return "script";
  return !module || LIBRARY.test(module) ? "library" : "own";
}

export class Stacks {
  /**
   * @param {string} id
   * @param {string} title
   * @param {SeriesPart} part
   */
  constructor(id, title, part) {
    this.id = id;
    this.title = title;
    this.part = part;
    this.times = runningSum(part.moments.step);
    /** @type {Label[]} */
    this.labels = part.labels.name.map((name, i) => {
      const module = part.modules[part.labels.module[i]];
      return { name, kind: kindOfCode(part.labels.kind[i], module), module: baseName(module) };
    });
    this.parents = Uint32Array.from(part.nodes.up, (up, node) => node - up);
    this.labelIds = Uint32Array.from(part.nodes.place, (place) => part.places.label[place]);
    this.firstChild = new Uint32Array(this.parents.length);
    this.nextSibling = new Uint32Array(this.parents.length);
    for (let node = this.parents.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[this.parents[node]];
      this.firstChild[this.parents[node]] = node;
    }
  }

  /** @param {number} node */
  placeOf(node) {
    const { nodes, places, files } = this.part;
    const place = nodes.place[node];
    return {
      label: this.labels[this.labelIds[node]],
      file: files[places.file[place]],
      line: places.line[place],
    };
  }

  /**
   * @param {number} node
   * @returns {number[]} from it to the root
   */
  pathOf(node) {
    const path = [];
    for (; node; node = this.parents[node]) path.push(node);
    return path;
  }

  /**
   * The self time of each node. It is exact where there is no filter.
   * @param {Interval | null} range
   * @param {((track: number) => boolean) | null} hasTrack
   * @returns {ArrayLike<number>}
   */
  weights(range = null, hasTrack = null) {
    if (!range && !hasTrack) return this.part.nodes.self;
    const { weight, track, node } = this.part.moments;
    const weights = new Float64Array(this.parents.length);
    const { from, to } = range ?? { from: -Infinity, to: Infinity };
    const areSamples = this.id === "cpu";
    for (let i = 0; i < weight.length; i++) {
      const time = this.times[i];
      const ns = areSamples
        ? Number(time >= from && time < to) * weight[i]
        : Math.min(to, time + weight[i]) - Math.max(from, time);
      if (ns > 0 && (!hasTrack || hasTrack(track[i]))) weights[node[i]] += ns;
    }
    return weights;
  }

  /**
   * @param {ArrayLike<number>} weights
   * @returns each node's with all below it
   */
  totals(weights) {
    const totals = Float64Array.from(weights);
    for (let node = totals.length - 1; node > 0; node--) totals[this.parents[node]] += totals[node];
    return totals;
  }

  /**
   * Adds up nodes by a key, counting recursion once.
   * @template K
   * @param {ArrayLike<number>} weights
   * @param {(node: number) => K} keyOf
   * @returns {Map<K, Cost & {node: number}>} with the node that has most self time
   */
  costs(weights, keyOf, totals = this.totals(weights)) {
    /** @type {Map<K, Cost & {node: number, open: number}>} */
    const costs = new Map();
    /** @type {{open: number}[]} */
    const path = [];
    for (let node = this.firstChild[0]; node; ) {
      const cost = totals[node]
        ? entryOf(costs, keyOf(node), () => ({ self: 0, total: 0, node, open: 0 }))
        : null;
      if (cost) {
        cost.self += weights[node];
        if (!cost.open++) cost.total += totals[node];
        if ((weights[node] - weights[cost.node] || totals[node] - totals[cost.node]) > 0)
          cost.node = node;
      }
      path.push(cost ?? { open: 0 });
      if (cost && this.firstChild[node]) {
        node = this.firstChild[node];
        continue;
      }
      for (; node; node = this.parents[node]) {
        (path.pop() ?? { open: 0 }).open--;
        if (this.nextSibling[node]) break;
      }
      node &&= this.nextSibling[node];
    }
    return costs;
  }

  /**
   * @param {Map<number, Cost & {node: number}>} costs
   * @returns {Hotspot[]} most self time first
   */
  ranked(costs) {
    return [...costs.values()]
      .map(({ self, total, node }) => ({ self, total, ...this.placeOf(node) }))
      .sort((a, b) => b.self - a.self || b.total - a.total);
  }

  /**
   * By function. As in `causeway report`, inlined code is self time of the function that holds it.
   * @param {ArrayLike<number>} weights
   */
  hotspots(weights) {
    const { nodes, places } = this.part;
    const held = Float64Array.from(weights);
    for (let node = held.length - 1; node > 0; node--) {
      if (!places.inlined[nodes.place[node]]) continue;
      held[this.parents[node]] += held[node];
      held[node] = 0;
    }
    return this.ranked(this.costs(held, (node) => this.labelIds[node], this.totals(weights)));
  }
}
