// The pieces of an overview.
import { kindColour } from "./colours.js";
import { bar, el, swatch } from "./dom.js";
import { duration, percent } from "./format.js";
import { maxOf } from "./parts.js";
import { nameCell } from "./table.js";

export const TOP_ROWS = 8;

/** @type {(title: string, value: string, remark: string, classes?: string) => HTMLElement} */
export const tile = (title, value, remark, classes = "") =>
  el(
    "div",
    `tile ${classes}`,
    el("span", "soft", title),
    el("b", "", value),
    el("span", "soft", remark),
  );

/** @type {(title: string, link: import("./dom.js").Child, ...children: import("./dom.js").Child[]) => HTMLElement} */
export const card = (title, link, ...children) =>
  el("section", "card", el("header", "", el("h2", "", title), link), ...children);

/**
 * The first few rows, each with a bar.
 * @param {{name: string, kind: string, ns: number, follow?: () => void}[]} all
 * @param {number} whole
 */
export function ranking(all, whole) {
  const rows = all.filter((row) => row.ns > whole / 2000).slice(0, TOP_ROWS);
  const most = maxOf(rows, (row) => row.ns);
  const cells = rows.flatMap(({ name, kind, ns, follow }) => [
    nameCell(name, "", follow),
    bar([ns / most, kindColour(kind)]),
    el("span", "number", percent(ns, whole)),
    el("span", "number soft", duration(ns)),
  ]);
  return el("div", "ranking", ...cells);
}

/**
 * Bars of like parts, on one scale, with their legend.
 * @param {[string, string][]} parts each a title and a colour
 * @param {{name: string, times: number[], remark: string}[]} rows
 */
export function stackedBars(parts, rows) {
  const most = maxOf(rows, (row) => row.times.reduce((a, b) => a + b));
  const cells = rows.flatMap(({ name, times, remark }) => [
    el("span", "", name),
    bar(
      ...parts.map(
        ([title, colour], i) =>
          /** @type {[number, string, string]} */ ([
            times[i] / most,
            colour,
            `${title}: ${duration(times[i])}`,
          ]),
      ),
    ),
    el("span", "number soft", remark),
  ]);
  const keys = parts.map(([title, colour], i) => {
    const amount = rows.length === 1 && el("span", "soft", duration(rows[0].times[i]));
    return rows.some((row) => row.times[i] > 0) && el("span", "", swatch(colour), title, amount);
  });
  return el("div", "", el("div", "stacked", ...cells), el("div", "legend", ...keys));
}
