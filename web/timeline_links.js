// What ties things on different tracks: launches and messages.
import { entryOf, firstAbove, maxOf, runningSum } from "./parts.js";
import { TimelineModel } from "./timeline_model.js";
import { Row, labelOfBox, timeOfBox } from "./timeline_rows.js";

/** @typedef {import("./timeline_rows.js").Box} Box */
/** @typedef {{tail: Box, head: Box, from: number, to: number}} Arrow */

/** Any more in view would hide what they join. */
const MAX_ARROWS = 160;

export class Links {
  /** @param {TimelineModel} model */
  constructor(model) {
    this.model = model;
    const { tracks } = model.run.outline;
    const linked = model.rows.filter((row) => row.links.some(Boolean));
    this.operationRows = linked.filter((row) => tracks[row.track].kind === "queue");
    this.callRows = linked.filter((row) => tracks[row.track].kind === "thread");
    /** @type {Map<Row, Map<number, number[]>>} each row's boxes by correlation, once they are needed */
    this.indexes = new Map();
    this.messages = model.run.parts.messages;
    this.sent = runningSum(this.messages.step);
    this.longestMessage = maxOf(this.messages.length, (ns) => ns);
    this.byTime = Uint32Array.from(this.sent.keys()).sort((a, b) => this.sent[a] - this.sent[b]);
    this.sentInOrder = Float64Array.from(this.byTime, (i) => this.sent[i]);
  }

  get exist() {
    return (this.operationRows.length > 0 && this.callRows.length > 0) || this.sent.length > 0;
  }

  /**
   * A call's operations, or an operation's call.
   * @param {Box} box
   * @returns {Box[]}
   */
  partners({ row, index }) {
    const { tracks } = this.model.run.outline;
    const { kind, process } = tracks[row.track];
    const link = row.links[index];
    const others = !link ? [] : kind === "queue" ? this.callRows : this.operationRows;
    return others.flatMap((other) => {
      if (tracks[other.track].process !== process) return [];
      const boxes = entryOf(this.indexes, other, () => {
        /** @type {Map<number, number[]>} */
        const made = new Map();
        other.links.forEach((each, i) => each && entryOf(made, each, () => []).push(i));
        return made;
      });
      return (boxes.get(link) ?? []).map((i) => ({ row: other, index: i }));
    });
  }

  /**
   * @param {Box} call
   * @param {Box} operation
   * @returns {Arrow}
   */
  launch(call, operation) {
    const [{ from, to }, start] = [timeOfBox(call), timeOfBox(operation).from];
    return { tail: call, head: operation, from: Math.min((from + to) / 2, start), to: start };
  }

  /**
   * An operation's launch, or the launches of all calls in a thread's span.
   * @param {Box} box
   */
  launchesOf(box) {
    if (this.operationRows.includes(box.row))
      return this.partners(box).map((call) => this.launch(call, box));
    const time = timeOfBox(box);
    const arrows = [];
    for (const row of box.row.kind === "spans" ? this.callRows : []) {
      if (row.track !== box.row.track || row.depth < box.row.depth) continue;
      for (let [index, end] = row.within(time); index < end; index++) {
        if (row.starts[index] < time.from || row.ends[index] > time.to) continue;
        for (const operation of this.partners({ row, index }))
          arrows.push(this.launch({ row, index }, operation));
      }
    }
    return arrows;
  }

  /**
   * The innermost MPI call there.
   * @param {number} track
   * @param {number} time
   */
  callAt(track, time) {
    const boxes = (this.model.rowsByTrack.get(track) ?? []).flatMap(
      (row) => (row.kind === "spans" && row.nearest(time, 0)) || [],
    );
    return boxes.filter((box) => labelOfBox(box).kind === "mpi").at(-1) ?? boxes.at(-1);
  }

  /**
   * @param {Interval} range
   * @param {(i: number) => boolean} isWanted
   * @returns {Arrow[] | null} null if there are too many
   */
  messagesIn({ from, to }, isWanted) {
    const { messages, sent } = this;
    const arrows = [];
    for (
      let at = firstAbove(this.sentInOrder, from - this.longestMessage - 1);
      this.sentInOrder[at] <= to;
      at++
    ) {
      const i = this.byTime[at];
      const end = sent[i] + messages.length[i];
      if (end < from || !isWanted(i)) continue;
      const [tail, head] = [
        this.callAt(messages.from[i], sent[i]),
        this.callAt(messages.to[i], end - 1),
      ];
      if (tail && head && arrows.push({ tail, head, from: sent[i], to: end }) > MAX_ARROWS)
        return null;
    }
    return arrows;
  }

  /** @param {Box} box */
  arrowsOf(box) {
    const { messages, sent } = this;
    const time = timeOfBox(box);
    /** @param {number} i */
    const touches = (i) =>
      (messages.from[i] === box.row.track && sent[i] >= time.from && sent[i] < time.to) ||
      (messages.to[i] === box.row.track &&
        sent[i] + messages.length[i] > time.from &&
        sent[i] + messages.length[i] <= time.to);
    return [...this.launchesOf(box), ...(this.messagesIn(time, touches) ?? [])];
  }

  /**
   * @param {Interval} range
   * @returns {Arrow[] | null} null if there are too many
   */
  arrowsIn(range) {
    const arrows = this.messagesIn(range, () => true);
    let count = 0;
    for (const row of this.operationRows) {
      const [first, end] = row.within(range);
      if (!arrows || (count += end - first) > MAX_ARROWS) return null;
      for (let index = first; index < end; index++) arrows.push(...this.launchesOf({ row, index }));
    }
    return arrows;
  }
}
