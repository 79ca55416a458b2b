// What the canvases share.
import { onThemeChange, themed } from "./colours.js";
import { el } from "./dom.js";
import { printable, shortName } from "./format.js";

/** A canvas that fills its place, is sharp, and is painted at most once a frame. */
export class Surface {
  /**
   * @param {string} classes
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint
   */
  constructor(classes, paint) {
    this.element = el("canvas", classes);
    this.paint = paint;
    this.isDue = false;
    new ResizeObserver(() => this.repaint()).observe(this.element);
    onThemeChange(() => this.repaint());
  }

  get width() {
    return this.element.clientWidth;
  }

  repaint() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      const { clientWidth: width, clientHeight: height } = this.element;
      const context = this.element.getContext("2d");
      this.isDue = false;
      if (!context || !width || !height) return;
      this.element.width = Math.round(width * devicePixelRatio);
      this.element.height = Math.round(height * devicePixelRatio);
      context.scale(this.element.width / width, this.element.height / height);
      context.font = `11px ${themed("sans")}`;
      context.textBaseline = "middle";
      this.paint(context, width, height);
    });
  }
}

/** @type {Map<string, number>} */
const widths = new Map();

/**
 * As much of the text as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function fit(context, text, room) {
  let fitting = "";
  let used = 0;
  let start = "";
  for (const character of text) {
    if (!widths.has(character)) widths.set(character, context.measureText(character).width);
    used += widths.get(character) ?? 0;
    if (used > room) return fitting.length > 1 ? `${fitting}…` : "";
    start += character;
    if (used <= room - 9) fitting = start;
  }
  return text;
}

/**
 * Writes a name in a box, and a remark at its right if there is room.
 * @param {CanvasRenderingContext2D} context
 * @param {Label} label
 * @param {{x: number, y: number, width: number, height: number}} box
 * @param {() => string} remark
 */
export function caption(context, label, { x, y, width, height }, remark) {
  if (width < 26) return;
  const whole = (label.caption ??= printable(shortName(label.name)));
  let text = fit(context, whole, width - 8);
  // The end of a C++ name tells more than its namespaces, unless it is as plain as `apply`.
  if (text !== whole) text = fit(context, whole.replace(/^(\w+::)+(?=\w{6}|\w+::)/, ""), width - 8);
  const middle = y + height / 2 + 0.5;
  context.fillStyle = themed("ink");
  context.fillText(text, x + 4, middle);
  if (width < 90 || text.endsWith("…")) return;
  const left = x + 4 + context.measureText(text).width + 7;
  const more = remark();
  context.fillStyle = themed("ink-soft");
  if (left + context.measureText(more).width < x + width - 4) context.fillText(more, left, middle);
}

/**
 * The first of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
