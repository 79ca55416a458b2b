// The tables of a comparison.
import { kindTitle } from "./colours.js";
import { el } from "./dom.js";
import { duration, number, percent, signed } from "./format.js";
import { nameCell } from "./table.js";
import { listingOf } from "./tables_view.js";

/** @param {Change} change */
export const changeClass = ({ verdict }) =>
  verdict === "slower" ? "worse" : verdict === "faster" ? "better" : "soft";

/** @param {Change} change */
export function changeShare({ before_ns: before, after_ns: after }) {
  return !before !== !after
    ? after
      ? "new"
      : "gone"
    : signed(after - before, (size) => percent(size, before));
}

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => Change} changeOf
 * @returns {import("./table.js").Column<T>[]}
 */
function changeColumns(title, changeOf) {
  /** @type {(row: T, text: string) => HTMLElement} */
  const marked = (row, text) => el("span", changeClass(changeOf(row)), text);
  return [
    {
      title,
      value: (row) => changeOf(row).change_ns,
      show: (row) => marked(row, signed(changeOf(row).change_ns, duration)),
    },
    {
      title: "%",
      value: (row) => changeOf(row).percent ?? Infinity,
      show: (row) => marked(row, changeShare(changeOf(row))),
    },
    {
      title: "Before",
      value: (row) => changeOf(row).before_ns,
      show: (row) => duration(changeOf(row).before_ns),
    },
    {
      title: "After",
      value: (row) => changeOf(row).after_ns,
      show: (row) => duration(changeOf(row).after_ns),
    },
    {
      title: "Noise",
      value: (row) => changeOf(row).noise_ns,
      show: (row) => el("span", "soft", `± ${duration(changeOf(row).noise_ns)}`),
    },
    {
      title: "Verdict",
      style: "text",
      value: (row) => changeOf(row).verdict.replace("same", "noise"),
    },
  ];
}

/**
 * @param {DiffPart["functions"]} rows
 * @param {(name: string) => void} [follow]
 */
export const functionChanges = (rows, follow) =>
  listingOf("Functions", rows, [
    ...changeColumns("Self time", (/** @type {DiffPart["functions"][0]} */ row) => row.self),
    {
      title: "Function",
      style: "name",
      value: (row) => row.name,
      show: (row) => nameCell(row.name, "", follow && (() => follow(row.name))),
    },
    { title: "Module", style: "text", value: (row) => row.module },
    ...changeColumns(
      "With callees",
      (/** @type {DiffPart["functions"][0]} */ row) => row.total,
    ).slice(0, 2),
  ]);

/**
 * @param {string} title
 * @param {DiffPart["spans"]} rows
 * @param {(name: string) => void} [follow]
 */
export function spanChanges(title, rows, follow) {
  /** @type {(heading: string, key: "total" | "mean" | "p99") => import("./table.js").Column<DiffPart["spans"][0]>[]} */
  const columnsOf = (heading, key) => changeColumns(heading, (row) => row[key]);
  return listingOf(title, rows, [
    ...columnsOf("Total", "total"),
    {
      title: "Name",
      style: "name",
      value: (row) => row.name,
      show: (row) => nameCell(row.name, row.category, follow && (() => follow(row.name))),
    },
    { title: "Kind", style: "text", value: (row) => kindTitle(row.category) },
    {
      title: "Count",
      value: (row) => row.count_after,
      show: (row) => [...new Set([number(row.count_before), number(row.count_after)])].join(" → "),
    },
    { ...columnsOf("", "mean")[1], title: "Mean" },
    { ...columnsOf("", "p99")[1], title: "p99" },
  ]);
}
