// Paints the strips of a timeline. The cost follows the pixels, not the events.
import { caption, roundStep } from "./canvas.js";
import { fillOf, kindColour, themed } from "./colours.js";
import { duration, instant, number, quantity } from "./format.js";
import { firstAbove } from "./parts.js";
import { Row } from "./timeline_rows.js";

/** @typedef {import("./timeline_model.js").Strip} Strip */

const ACTIVITY_KINDS = ["own", "script", "library", "marker"];
const TICK_PIXELS = 130;

export class Painter {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   * @param {Interval} view
   * @param {((label: Label) => boolean) | null} matches
   */
  constructor(context, width, view, matches = null) {
    this.context = context;
    this.width = width;
    this.view = view;
    this.matches = matches;
    this.scale = width / (view.to - view.from);
  }

  /** @param {number} time */
  x(time) {
    return (time - this.view.from) * this.scale;
  }

  /**
   * The pixels of a time, cut to the view, and never none.
   * @param {Interval} time
   */
  extent({ from, to }) {
    const x = Math.max(this.x(from), -2);
    return { x, width: Math.max(Math.min(this.x(to), this.width + 2) - x, 1) };
  }

  /**
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  rectangle(colour, x, y, width, height, alpha = 1) {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  get ticks() {
    const step = Math.max(1, roundStep(TICK_PIXELS / this.scale));
    const first = Math.ceil(this.view.from / step);
    const count = Math.max(0, Math.floor(this.view.to / step) - first + 1);
    return Array.from({ length: count }, (_, i) => ({
      x: Math.round(this.x((first + i) * step)),
      text: instant((first + i) * step, step, this.view.to),
    }));
  }

  /** @param {number} height */
  ruler(height) {
    for (const { x, text } of this.ticks) {
      this.rectangle(themed("faint"), x, height - 8, 1, 8);
      this.context.fillStyle = themed("soft");
      this.context.fillText(text, x + 4, height / 2);
    }
  }

  /**
   * The box that names several in one pixel: one that matches the search, else a long one.
   * @param {Row} row
   * @param {number} first
   * @param {number} end
   */
  standIn(row, first, end) {
    const step = Math.ceil((end - first) / (this.matches ? 256 : 8));
    let best = first;
    for (let i = first; i < end; i += step) {
      if (this.matches?.(row.labels[row.names[i]])) return i;
      if (row.ends[i] - row.starts[i] > row.ends[best] - row.starts[best]) best = i;
    }
    return best;
  }

  /**
   * @param {Row} row
   * @param {number} y
   * @param {number} height
   */
  boxes(row, y, height) {
    const { context, scale, matches } = this;
    const { starts, ends } = row;
    for (let [index, end] = row.within(this.view); index < end; ) {
      let { x, width } = this.extent({ from: starts[index], to: ends[index] });
      let next = index + 1;
      if ((ends[index] - starts[index]) * scale < 1.5) {
        x = Math.floor(x);
        width = 1;
        next = firstAbove(starts, this.view.from + (x + 1) / scale, next);
        if (next - 1 > index && (ends[next - 1] - starts[next - 1]) * scale >= 1.5) next--;
      }
      const label = row.labels[row.names[this.standIn(row, index, next)]];
      const isDim = matches !== null && !matches(label);
      const count = row.counts[index] ?? 1;
      const isExact = width > 1 && count === 1;
      const busy = Math.min(1, (row.busyOf(index, next) * scale) / width);
      const density = isExact || matches ? 1 : 0.6 + 0.4 * busy;
      const inner = width > 4 ? width - 0.75 : width;
      if (row.kind === "points") this.diamond(x, y + height / 2, isDim);
      else if (count > 1 && width > 8 && !isDim)
        this.merged(fillOf(label), { x, y, width: inner, height: height - 1 }, busy);
      else this.rectangle(fillOf(label), x, y, inner, height - 1, isDim ? 0.16 : density);
      context.globalAlpha = isDim ? 0.45 : 1;
      const remark = () =>
        count > 1
          ? `${number(count)} merged`
          : row.kind === "samples"
            ? ""
            : duration(ends[index] - starts[index]);
      if (row.kind !== "points")
        caption(context, label, { x: Math.max(x, 0), y, width, height: height - 1 }, remark);
      context.globalAlpha = 1;
      index = next;
    }
  }

  /**
   * A box of merged spans: hatched, and filled as far as it was busy.
   * @param {string} colour
   * @param {{x: number, y: number, width: number, height: number}} box
   * @param {number} busy from 0 to 1
   */
  merged(colour, { x, y, width, height }, busy) {
    this.rectangle(colour, x, y, width, height, 0.3);
    this.rectangle(colour, x, y + height * (1 - busy), width, height * busy);
    for (let at = x + 3; at < x + width - 1; at += 4)
      this.rectangle(themed("paper"), at, y, 1, height, 0.45);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {boolean} isDim
   */
  diamond(x, y, isDim) {
    this.context.globalAlpha = isDim ? 0.15 : 1;
    this.context.fillStyle = themed("accent");
    this.context.fill(new Path2D(`M${x} ${y - 4}l3 4l-3 4l-3 -4z`));
  }

  /**
   * How much of each two pixels a thread spent in each kind of code.
   * @param {Row} row
   * @param {number} y
   * @param {number} height
   */
  activity(row, y, height) {
    const columns = Math.ceil(this.width / 2);
    const shares = ACTIVITY_KINDS.map(() => new Float32Array(columns));
    for (let [index, end] = row.within(this.view); index < end; index++) {
      const label = row.labels[row.names[index]];
      if (label.name === "[blocked]") continue;
      const kind = shares[Math.max(0, ACTIVITY_KINDS.indexOf(label.kind))];
      const [left, right] = [
        Math.max(0, this.x(row.starts[index]) / 2),
        Math.min(columns, this.x(row.ends[index]) / 2),
      ];
      for (let column = Math.floor(left); column < right; column++)
        kind[column] += Math.min(right, column + 1) - Math.max(left, column);
    }
    const tops = new Float32Array(columns).fill(y + height - 2);
    shares.forEach((kind, i) => {
      this.context.fillStyle = kindColour(ACTIVITY_KINDS[i]);
      this.context.globalAlpha = this.matches ? 0.2 : 0.6;
      kind.forEach((share, column) => {
        if (share)
          this.context.fillRect(
            2 * column,
            (tops[column] -= share * (height - 3)),
            2,
            share * (height - 3),
          );
      });
    });
    this.context.globalAlpha = 1;
  }

  /**
   * @param {import("./timeline_model.js").Counter} counter
   * @param {number} y
   * @param {number} height
   */
  counter({ times, values, least, most, unit }, y, height) {
    const { context } = this;
    /** @param {number} value */
    const level = (value) =>
      y + height - 1 - ((value - least) / (most - least || 1)) * (height - 3);
    const first = Math.max(0, firstAbove(times, this.view.from) - 1);
    const left = Math.max(-2, this.x(times[first]));
    const line = new Path2D();
    line.moveTo(left, level(values[first]));
    let last = first;
    for (; times[last + 1] <= this.view.to; last++) {
      line.lineTo(this.x(times[last + 1]), level(values[last]));
      line.lineTo(this.x(times[last + 1]), level(values[last + 1]));
    }
    if (left > this.width) return;
    line.lineTo(this.width + 2, level(values[last]));
    context.strokeStyle = context.fillStyle = themed("accent");
    context.lineWidth = 1;
    context.stroke(line);
    line.lineTo(this.width + 2, level(0));
    line.lineTo(left, level(0));
    context.globalAlpha = 0.1;
    context.fill(line);
    context.globalAlpha = 1;
    if (last - first > 2) return;
    context.fillStyle = themed("soft");
    context.fillText(
      quantity(values[first], unit),
      Math.max(left, 0) + 6,
      level(values[first]) + (values[first] - least > (most - least) / 2 ? 8 : -7),
    );
  }

  /**
   * @param {Strip} strip
   * @param {number} top
   */
  strip({ y, height, row, counter, isActivity }, top) {
    if (counter) this.counter(counter, y - top, height);
    else if (row && isActivity) this.activity(row, y - top, height);
    else if (row) this.boxes(row, y - top, height);
  }

  /**
   * @param {Interval} time
   * @param {number} fromY
   * @param {number} toY
   * @param {boolean} isStrong
   */
  arrow({ from, to }, fromY, toY, isStrong) {
    const { context } = this;
    const [x0, x1] = [this.x(from), this.x(to)];
    if (x1 < 0 || x0 > this.width || x1 - x0 > 1e6) return;
    const way = Math.sign(toY - fromY) || 1;
    const bend = (fromY + toY) / 2;
    context.globalAlpha = isStrong ? 0.95 : 0.55;
    context.strokeStyle = context.fillStyle = themed(isStrong ? "text" : "soft");
    context.lineWidth = isStrong ? 1.25 : 1;
    // A curve that is wider than it is tall would run along the tracks.
    const isFlat = x1 - x0 > Math.abs(toY - fromY);
    const course = isFlat ? `L${x1} ${toY}` : `C${x0} ${bend} ${x1} ${bend} ${x1} ${toY - 4 * way}`;
    context.stroke(new Path2D(`M${x0} ${fromY}${course}`));
    context.save();
    context.translate(x1, toY);
    context.rotate(Math.atan2(isFlat ? toY - fromY : way, isFlat ? x1 - x0 : 0));
    context.fill(new Path2D("M0 0l-6 -2.75v5.5z"));
    context.restore();
    context.globalAlpha = 1;
  }
}
