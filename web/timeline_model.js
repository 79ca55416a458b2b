// What the timeline holds, and where each thing is on it.
import { duration, plural, quantity } from "./format.js";
import { clamp, entryOf, maxOf, runningSum, sumOf } from "./parts.js";
import { Run } from "./run.js";
import { Row, sampleRows, stackRows } from "./timeline_rows.js";

const HEIGHTS = {
  heading: 24,
  boxes: 17,
  points: 11,
  queue: 25,
  activity: 15,
  counter: 24,
  least: 32,
  foldable: 46,
  padding: 4,
};
/** Running totals that every recording has. */
const DULL_COUNTERS = /^(Peak memory|M..or page faults|Context switches|I\/O (read|written))$/;

/** @typedef {{times: Float64Array, values: number[], least: number, most: number, unit: string}} Counter */
/** @typedef {{y: number, height: number, row?: Row, isActivity?: boolean, counter?: Counter}} Strip */

/**
 * A track; or, with `members`, the heading of several.
 * @typedef {object} Lane
 * @property {string} title
 * @property {string} remark
 * @property {number} track
 * @property {boolean} isOpen
 * @property {boolean} canOpen
 * @property {Lane[]} [members]
 * @property {number} y
 * @property {number} height
 * @property {Strip[]} strips
 */

/** @type {(title: string, remark: string, more: Partial<Lane>) => Lane} */
const laneOf = (title, remark, more) => ({
  title,
  remark,
  track: 0,
  isOpen: true,
  canOpen: false,
  y: 0,
  height: 0,
  strips: [],
  ...more,
});

/**
 * @param {Run} run
 * @returns {Map<number, Counter>} by track
 */
function countersOf({ parts, outline }) {
  const { track, step, value } = parts.counters;
  const times = runningSum(step);
  const counters = new Map();
  for (let first = 0, end = 0; first < track.length; first = end) {
    while (track[end] === track[first]) end++;
    const values = value.slice(first, end);
    const [least, most] = [-maxOf(values, (each) => -each), maxOf(values, (each) => each)];
    counters.set(track[first], {
      times: times.subarray(first, end),
      values,
      least,
      most,
      unit: outline.tracks[track[first]].unit,
    });
  }
  return counters;
}

export class TimelineModel {
  /** @param {Run} run */
  constructor(run) {
    const { spans } = run.parts;
    this.run = run;
    this.cpu = run.metric("cpu");
    this.labels = spans.names.map((name, i) => ({ name, kind: spans.categories[i], module: "" }));
    const places = run.outline.tracks.map(({ kind }, id) => ({
      name: run.trackTitle(id),
      kind: kind === "queue" ? "kernel" : "region",
      module: "",
    }));
    this.rows = spans.rows
      .filter((part) => part.gap.length)
      .map((part) => Row.ofPart(part, part.kind === "path" ? places : this.labels));
    this.path = this.rows.find((row) => row.kind === "path");
    /** @type {Map<number, Row>} */
    this.samples = this.cpu ? sampleRows(this.cpu, run.report.sampling.period_ns) : new Map();
    this.counters = countersOf(run);
    /** @type {Map<number, Row[]>} */
    this.rowsByTrack = new Map();
    /** @type {Map<number, Row[]>} made when a thread is first opened */
    this.stackRows = new Map();
    for (const row of this.rows) entryOf(this.rowsByTrack, row.track, () => []).push(row);
    for (const rows of this.rowsByTrack.values())
      rows.sort(
        (a, b) =>
          Number(b.kind === "points") - Number(a.kind === "points") ||
          a.lane - b.lane ||
          a.depth - b.depth,
      );

    const { from_ns: from, to_ns: to } = run.outline;
    this.whole = {
      from,
      to: Math.max(
        to,
        from + 10,
        maxOf(this.rows, (row) => row.ends[row.ends.length - 1]),
      ),
    };
    this.foldedRows = 0;
    this.foldsHaveStacks = false;
    this.groups = this.arrange();
    /** @type {Lane[]} those that are not folded away */
    this.lanes = [];
    /** @type {Map<Row, Strip>} */
    this.strips = new Map();
    /** @type {Map<number, Lane>} */
    this.lanesByTrack = new Map();
    this.height = 0;
    /** @type {Interval | null} tracks that have nothing in it are left out */
    this.mustBeBusyIn = null;
    this.layOut();
  }

  /** @param {number} track */
  cpuTime(track) {
    const row = this.samples.get(track);
    return row ? row.busyOf(0, row.names.length) : 0;
  }

  /** @param {number} track */
  busyTime(track) {
    return sumOf(this.rowsByTrack.get(track) ?? [], (row) => row.busyOf(0, row.names.length));
  }

  /** @param {number} track */
  stackRowsOf(track) {
    const { cpu } = this;
    const samples = this.samples.get(track);
    const jitter = this.run.report.sampling.period_ns * (cpu?.part.stride ?? 1);
    return cpu && samples
      ? entryOf(this.stackRows, track, () => stackRows(samples, cpu, jitter))
      : [];
  }

  /**
   * @param {number} track
   * @param {boolean} isOpen
   */
  trackLane(track, isOpen) {
    const { run } = this;
    const { kind, number } = run.outline.tracks[track];
    const rows = this.rowsByTrack.get(track) ?? [];
    const cpuTime = this.cpuTime(track);
    const remark =
      kind === "queue"
        ? `${duration(this.busyTime(track))} busy`
        : kind === "thread"
          ? `${number}${cpuTime ? ` · ${duration(cpuTime)}` : ""}`
          : "";
    return laneOf(run.trackName(track), remark, {
      track,
      isOpen,
      canOpen: cpuTime > 0 || rows.length > this.foldedRows,
    });
  }

  /** Each process with its queues above its threads; then the tracks that did little; then counters. */
  arrange() {
    const { run } = this;
    const { tracks, processes } = run.outline;
    const busiest = maxOf(this.samples.keys(), (track) => this.cpuTime(track));
    const used = [...new Set([...this.rowsByTrack.keys(), ...this.samples.keys()])].filter(Boolean);
    const busiestQueue = maxOf(used, (track) =>
      tracks[track].kind === "queue" ? this.busyTime(track) : 0,
    );
    /** @param {number} track */
    const isQuiet = (track) =>
      tracks[track].kind === "queue"
        ? this.busyTime(track) < busiestQueue / 2000
        : !this.rowsByTrack.has(track) && this.cpuTime(track) < busiest / 50;
    const active = used.filter((track) => !isQuiet(track));
    const hasGpu = active.some((track) => tracks[track].kind === "queue");
    const threads = active.filter((track) => tracks[track].kind !== "queue").length;
    this.foldedRows = threads <= 2 ? 14 : threads <= 8 ? 8 : 3;
    this.foldsHaveStacks = threads <= 3 && !hasGpu;

    /** @param {number} track */
    const order = (track) => {
      const { process, kind, device, number, thread } = tracks[track];
      return [
        processes[process].rank ?? -1,
        process,
        ...(kind === "queue" ? [0, device, number] : [1, thread, track]),
      ];
    };
    active.sort(
      (a, b) =>
        order(a)
          .map((key, i) => key - order(b)[i])
          .find(Boolean) ?? 0,
    );
    /** @type {Map<number, Lane[]>} */
    const byProcess = new Map();
    for (const track of active)
      entryOf(byProcess, tracks[track].process, () => []).push(
        this.trackLane(track, threads <= 3 && !this.samples.size),
      );

    const groups = [...byProcess].map(([id, members]) =>
      laneOf(run.processTitle(id), processes[id].pid > 0 ? `pid ${processes[id].pid}` : "", {
        members,
      }),
    );
    const quiet = used
      .filter(isQuiet)
      .map((track) => ({ ...this.trackLane(track, false), title: run.trackTitle(track) }));
    const counters = [...this.counters].map(([track, { most, unit }]) => {
      const owner = processes.length > 2 ? `${run.processTitle(tracks[track].process)} · ` : "";
      return laneOf(run.trackName(track), `${owner}at most ${quantity(most, unit)}`, { track });
    });
    counters.sort(
      (a, b) => Number(DULL_COUNTERS.test(a.title)) - Number(DULL_COUNTERS.test(b.title)),
    );
    return [
      ...(this.path ? [laneOf("Critical path", "", {})] : []),
      ...groups,
      laneOf("Quiet tracks", String(quiet.length), { members: quiet, isOpen: false }),
      laneOf("Counters", String(counters.length), {
        members: counters,
        isOpen: byProcess.size <= 1,
      }),
    ].filter((lane) => lane.members?.length !== 0);
  }

  /**
   * The rows that show while their track is folded. Outer ones that only wrap the rest go first.
   * @param {Row[]} rows
   */
  folded(rows) {
    const wrappers = rows.findIndex((row) => row.names.length > 2);
    const first = clamp(wrappers - 1, 0, Math.max(0, rows.length - this.foldedRows));
    return rows.slice(first, first + this.foldedRows);
  }

  /**
   * The depths that many samples reach, where there is room.
   * @param {number} track
   */
  foldedStacks(track) {
    const rows = this.foldsHaveStacks ? this.stackRowsOf(track).slice(0, this.foldedRows) : [];
    return rows.filter((row) => row.busyOf(0, row.names.length) > this.cpuTime(track) / 10);
  }

  /** @param {Lane} lane */
  place(lane) {
    lane.y = this.height;
    lane.strips = [];
    let y = lane.y + HEIGHTS.padding;
    /** @type {(height: number, content: Partial<Strip>) => void} */
    const add = (height, content) => {
      const strip = { y, height, ...content };
      lane.strips.push(strip);
      if (strip.row) this.strips.set(strip.row, strip);
      y += height;
    };
    if (!lane.members) {
      const [counter, samples] = [this.counters.get(lane.track), this.samples.get(lane.track)];
      const rows = this.rowsByTrack.get(lane.track) ?? [];
      const isQueue = this.run.outline.tracks[lane.track].kind === "queue";
      if (counter) add(HEIGHTS.counter, { counter });
      if (samples) add(HEIGHTS.activity, { row: samples, isActivity: true });
      for (const row of lane.isOpen ? rows : this.folded(rows))
        add(
          row.kind === "points"
            ? HEIGHTS.points
            : isQueue && !row.lane
              ? HEIGHTS.queue
              : HEIGHTS.boxes,
          { row },
        );
      const stacks = lane.isOpen ? this.stackRowsOf(lane.track) : this.foldedStacks(lane.track);
      if (stacks.length && rows.length) y += HEIGHTS.padding;
      for (const row of stacks) add(HEIGHTS.boxes, { row });
      this.lanesByTrack.set(lane.track, lane);
    }
    lane.height = lane.members
      ? HEIGHTS.heading
      : Math.max(
          y + HEIGHTS.padding - lane.y,
          lane.canOpen ? HEIGHTS.foldable : lane.remark ? HEIGHTS.least : 0,
        );
    this.lanes.push(lane);
    this.height += lane.height;
  }

  /** @param {number} track */
  isIdle(track) {
    const range = this.mustBeBusyIn;
    if (!range || this.counters.has(track)) return false;
    const rows = [this.samples.get(track) ?? [], this.rowsByTrack.get(track) ?? []].flat();
    return rows.map((row) => row.within(range)).every(([first, end]) => first >= end);
  }

  layOut() {
    this.lanes = [];
    this.strips.clear();
    this.lanesByTrack.clear();
    this.height = 0;
    for (const group of this.groups) {
      const members = group.members?.filter((lane) => !this.isIdle(lane.track));
      if (members?.length !== 0) this.place(group);
      for (const lane of (group.isOpen && members) || []) this.place(lane);
    }
  }

  /**
   * Unfolds what hides the row.
   * @param {Row} row
   */
  reveal(row) {
    if (this.strips.has(row)) return;
    for (const group of this.groups) {
      const lane = group.members?.find((member) => member.track === row.track);
      if (lane) lane.isOpen = group.isOpen = true;
    }
    this.layOut();
  }

  /**
   * The row's strip, or the last of its track's if it is folded away.
   * @param {Row} row
   */
  stripOf(row) {
    return this.strips.get(row) ?? this.lanesByTrack.get(row.track)?.strips.at(-1);
  }

  /**
   * @param {Lane} lane
   * @returns how much opening it would add
   */
  hiddenIn(lane) {
    const hidden = (this.rowsByTrack.get(lane.track)?.length ?? 0) - this.foldedRows;
    if (lane.isOpen || !lane.canOpen) return "";
    return hidden > 0
      ? plural(hidden, "more row")
      : this.foldsHaveStacks
        ? "show whole stacks"
        : "show stacks";
  }
}
