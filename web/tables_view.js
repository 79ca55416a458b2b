// The tab of tables.
import { choices, el, fill, searchBox } from "./dom.js";
import { matcher, number } from "./format.js";
import { Table } from "./table.js";

/**
 * @typedef {object} Listing
 * @property {string} title
 * @property {number} count
 * @property {() => Pick<Table<unknown>, "element" | "filter">} make
 * @property {string} [note]
 */

/**
 * @template T
 * @param {string} title
 * @param {T[]} rows
 * @param {import("./table.js").Column<T>[]} columns
 * @returns {Listing}
 */
export function listingOf(title, rows, columns, note = "") {
  return { title, count: rows.length, make: () => new Table(columns, rows), note };
}

/**
 * @param {Listing[]} listings none of them empty
 * @returns {View}
 */
export function tablesView(listings) {
  let table = listings[0].make();
  const title = el("h2", "");
  const note = el("div", "note");
  const holder = el("div", "scroller grows");
  const search = searchBox("Filter rows", () => table.filter(matcher(search.value)));
  const titles = listings.map((each) =>
    el("span", "file", el("span", "", each.title), el("span", "soft", number(each.count))),
  );
  const list = choices("list", titles, (index) => {
    table = listings[index].make();
    search.value = "";
    fill(title, listings[index].title);
    fill(note, listings[index].note);
    fill(holder, table.element);
  });
  list.choose(0);
  const main = el(
    "div",
    "fills",
    el("div", "toolbar", title, el("span", "spacer"), search),
    note,
    holder,
  );
  return {
    element: el("div", "split", el("nav", "side scroller", list.element), main),
    show(wish) {
      const index = listings.findIndex((each) => each.title === wish.table);
      if (index >= 0) list.choose(index);
    },
  };
}
