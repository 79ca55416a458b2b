// Rows of boxes that are in order and do not overlap.
import { firstAbove, runningSum } from "./parts.js";
import { Stacks } from "./stacks.js";

const MAX_SAMPLED_DEPTH = 150;
/** Frames that begin every thread, and tell nothing. */
const START_UP =
  /^(_start|__libc_start_(call_)?main|(__GI_)?_*clone3?|start_thread|Py_(Bytes|Run)Main|pymain_\w+|_?PyRun_\w+|PyEval_EvalCode)$/;

/** @typedef {{row: Row, index: number}} Box */

export class Row {
  /**
   * @param {RowPart["kind"] | "samples"} kind
   * @param {number} track
   * @param {Label[]} labels that `names` index
   */
  constructor(kind, track, labels) {
    this.kind = kind;
    this.track = track;
    this.labels = labels;
    this.lane = 0;
    this.depth = 0;
    /** @type {ArrayLike<number>} */
    this.starts = [];
    /** @type {ArrayLike<number>} */
    this.ends = [];
    /** @type {number[]} */
    this.names = [];
    /** @type {ArrayLike<number>} the time in spans, up to and with each box */
    this.busy = [];
    /** @type {number[]} of the spans in each box; empty if none are merged */
    this.counts = [];
    /** @type {number[]} correlations, or 0 */
    this.links = [];
    /** @type {number[]} of spans: a place in the details, plus 1. Of samples: a node. */
    this.details = [];
  }

  /**
   * @param {RowPart} part
   * @param {Label[]} labels
   * @returns {Row}
   */
  static ofPart(part, labels) {
    const row = new Row(part.kind, part.track, labels);
    const { gap, length, idle } = part;
    const [starts, ends, busy] = [0, 1, 2].map(() => new Float64Array(gap.length));
    for (let i = 0, time = 0, sum = 0; i < gap.length; i++) {
      starts[i] = time += gap[i];
      ends[i] = time += length[i];
      busy[i] = sum += length[i] - (idle ? idle[i] : 0);
    }
    let correlation = 0;
    const links = part.link.map((step) => step && (correlation += (step - 1) / 2));
    const { lane, depth, name: names, count: counts = [], detail: details } = part;
    return Object.assign(row, { starts, ends, busy, links, lane, depth, names, counts, details });
  }

  /**
   * @param {Interval} range
   * @returns the first box in it, and the one after the last
   */
  within({ from, to }) {
    return [firstAbove(this.ends, from - 0.5), firstAbove(this.starts, to)];
  }

  /**
   * The time in the spans of the boxes from `first` up to `end`.
   * @param {number} first
   * @param {number} end
   */
  busyOf(first, end) {
    return end > first ? this.busy[end - 1] - (first ? this.busy[first - 1] : 0) : 0;
  }

  /** @param {Interval} range */
  busyWithin(range) {
    const [first, end] = this.within(range);
    if (first >= end) return 0;
    /** @param {number} i */
    const outside = (i) => this.busyOf(i, i + 1) * (1 - this.shareWithin(i, range));
    return this.busyOf(first, end) - outside(first) - (end - 1 > first ? outside(end - 1) : 0);
  }

  /**
   * @param {number} index
   * @param {Interval} range
   */
  shareWithin(index, { from, to }) {
    const length = this.ends[index] - this.starts[index];
    return length
      ? Math.max(0, Math.min(to, this.ends[index]) - Math.max(from, this.starts[index])) / length
      : 1;
  }

  /**
   * The box at that time, or the nearest within `reach`.
   * @param {number} time
   * @returns {Box | null}
   */
  nearest(time, reach = Infinity) {
    const next = firstAbove(this.starts, time);
    const before = next ? Math.max(0, time - this.ends[next - 1]) : Infinity;
    const after = next < this.names.length ? this.starts[next] - time : Infinity;
    return this.names.length && Math.min(before, after) <= reach
      ? { row: this, index: before <= after ? next - 1 : next }
      : null;
  }
}

/** @param {Box} box */
export const labelOfBox = ({ row, index }) => row.labels[row.names[index]];

/**
 * @param {Box} box
 * @returns {Interval}
 */
export const timeOfBox = ({ row, index }) => ({ from: row.starts[index], to: row.ends[index] });

/**
 * A thread's samples, each as the stretch that it stands for, named by its leaf.
 * @param {Stacks} cpu
 * @param {number} periodNs the last of which is centred on the sample
 * @returns {Map<number, Row>} by track
 */
export function sampleRows(cpu, periodNs) {
  const { track, weight, node } = cpu.part.moments;
  const rows = new Map();
  for (let first = 0, end = 0; first < track.length; first = end) {
    while (track[end] === track[first]) end++;
    const [starts, ends] = [0, 1].map(() => new Float64Array(end - first));
    for (let i = first, last = 0; i < end; i++) {
      const time = cpu.times[i] + Math.floor(periodNs / 2);
      const start = (starts[i - first] = Math.max(last, time - weight[i]));
      last = ends[i - first] = cpu.part.stride > 1 ? start + weight[i] : time;
    }
    const details = node.slice(first, end);
    const names = details.map((leaf) => cpu.labelIds[leaf]);
    const busy = runningSum(weight.slice(first, end));
    rows.set(
      track[first],
      Object.assign(new Row("samples", track[first], cpu.labels), {
        starts,
        ends,
        names,
        details,
        busy,
      }),
    );
  }
  return rows;
}

/**
 * A row for each depth of a thread's stacks, in which like neighbours are one box.
 * @param {Row} samples
 * @param {Stacks} cpu
 * @param {number} periodNs a gap below this is only the jitter of sampling
 */
export function stackRows(samples, cpu, periodNs) {
  /** @type {{starts: number[], ends: number[], names: number[], details: number[]}[]} */
  const levels = [];
  /** @type {Map<number, number[]>} */
  const paths = new Map();
  const isStartUp = cpu.labels.map((label) => START_UP.test(label.name));
  let open = 0;
  samples.details.forEach((leaf, i) => {
    let path = paths.get(leaf);
    if (!path) {
      const whole = cpu.pathOf(leaf).reverse();
      const first = whole.findIndex((node) => !isStartUp[cpu.labelIds[node]]);
      paths.set(leaf, (path = whole.slice(first).slice(0, MAX_SAMPLED_DEPTH)));
    }
    let goesOn = i > 0 && samples.starts[i] - samples.ends[i - 1] < periodNs;
    path.forEach((node, depth) => {
      const level = (levels[depth] ??= { starts: [], ends: [], names: [], details: [] });
      const last = level.names.length - 1;
      goesOn &&= depth < open && level.names[last] === cpu.labelIds[node];
      level.ends[goesOn ? last : last + 1] = samples.ends[i];
      if (goesOn) return;
      level.starts.push(samples.starts[i]);
      level.names.push(cpu.labelIds[node]);
      level.details.push(node);
    });
    open = path.length;
  });
  return levels.map((level, depth) => {
    const busy = runningSum(level.ends.map((end, i) => end - level.starts[i]));
    return Object.assign(new Row("samples", samples.track, cpu.labels), level, { depth, busy });
  });
}
