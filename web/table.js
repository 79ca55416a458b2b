// A table that sorts by any column, and shows a long list a stretch at a time.
import { kindColour, kindTitle } from "./colours.js";
import { bar, button, el, fill, set, swatch } from "./dom.js";
import { number, percent, shortName } from "./format.js";

const STRETCH = 200;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => number | string} value what it sorts by
 * @property {(row: T) => import("./dom.js").Child} [show]
 * @property {"name" | "text"} [style] a number by default; the name takes the spare width
 */

/** @template T */
export class Table {
  /**
   * @param {Column<T>[]} columns
   * @param {T[]} rows
   */
  constructor(columns, rows) {
    this.columns = columns;
    this.rows = rows;
    /** @type {((name: string) => boolean) | null} */
    this.matches = null;
    /** @type {Column<T> | null} */
    this.key = null;
    this.direction = 1;
    this.limit = STRETCH;
    this.body = el("tbody", "");
    this.foot = el("div", "more");
    this.heads = columns.map((column) =>
      el(
        "th",
        column.style ?? "number",
        button("", column.title, () => this.sortBy(column)),
      ),
    );
    const table = el("table", "", el("thead", "", el("tr", "", ...this.heads)), this.body);
    this.element = el("div", "table", table, this.foot);
    this.draw();
  }

  /** @param {Column<T>} column */
  sortBy(column) {
    this.direction = column === this.key ? -this.direction : column.style ? 1 : -1;
    this.key = column;
    this.heads.forEach((head, i) => {
      set(head, {
        "aria-sort":
          this.columns[i] !== column ? "none" : this.direction > 0 ? "ascending" : "descending",
      });
    });
    this.draw();
  }

  /** @param {((name: string) => boolean) | null} matches */
  filter(matches) {
    this.matches = matches;
    this.limit = STRETCH;
    this.draw();
  }

  /** @param {T} row */
  line(row) {
    const cells = this.columns.map(({ style, show, value }) => {
      const plain = value(row);
      return el(
        "td",
        style ?? "number",
        show ? show(row) : typeof plain === "number" ? number(plain) : plain,
      );
    });
    return el("tr", "", ...cells);
  }

  draw() {
    const { matches, key } = this;
    const texts = this.columns.filter((column) => column.style);
    const rows = this.rows.filter(
      (row) => !matches || texts.some((column) => matches(String(column.value(row)))),
    );
    if (key) {
      rows.sort((a, b) => {
        const [left, right] = [key.value(a), key.value(b)];
        return this.direction * (left < right ? -1 : Number(left > right));
      });
    }
    const showMore = () => {
      this.limit += 5 * STRETCH;
      this.draw();
    };
    fill(this.body, ...rows.slice(0, this.limit).map((row) => this.line(row)));
    if (rows.length > this.limit)
      fill(this.foot, button("link", `Show more of the ${number(rows.length)} rows`, showMore));
    else fill(this.foot, !rows.length && (matches ? "Nothing matches." : "Nothing here."));
  }
}

/**
 * A name with its kind's colour, cut to fit.
 * @param {string} name
 * @param {string} kind
 * @param {() => void} [follow] makes it a link
 */
export function nameCell(name, kind, follow) {
  const text = follow ? button("quiet", shortName(name), follow) : el("span", "", shortName(name));
  const mark = kind && set(swatch(kindColour(kind)), { title: kindTitle(kind) });
  return el("span", "named", mark, set(text, { title: name }));
}

/** @type {(part: number, whole: number, colour?: string) => HTMLElement} */
export const shareCell = (part, whole, colour = "var(--accent)") =>
  el("span", "share", el("span", "", percent(part, whole)), bar([part / whole, colour]));
