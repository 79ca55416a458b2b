// The frame of a page: its title, its problems, its tabs and the keys that work everywhere.
import { switchTheme } from "./colours.js";
import { button, el, facts, fill, hideTip, set, svg } from "./dom.js";

/** @type {[string, [string, string][]][]} */
const KEYS = [
  [
    "Everywhere",
    [
      ["1 to 9", "Go to a tab"],
      ["/", "Search; /…/ is a regular expression"],
      ["T", "Light or dark"],
      ["?", "This help"],
    ],
  ],
  [
    "Timeline",
    [
      ["Wheel, W, S, +, −", "Zoom"],
      ["Drag, A, D", "Pan"],
      ["Shift-drag, or drag the ruler", "Choose a range"],
      ["Click, arrows", "Select a span"],
      ["Double click, F", "Zoom to the selection"],
      ["L", "Go from a launch to its GPU work, and back"],
      ["M", "Choose the selected span's range"],
      ["Enter in the search box", "Next match; with Shift, the previous"],
      ["0, Escape", "Show all; clear the selection"],
    ],
  ],
  [
    "Flame graph",
    [
      ["Click, Enter", "Zoom in"],
      ["Arrows", "Move"],
      ["Escape", "Zoom out"],
    ],
  ],
];

/**
 * @param {string} path
 * @param {string} classes
 */
const icon = (path, classes = "icon") =>
  svg(
    "svg",
    { class: classes, viewBox: "0 0 20 20", "aria-hidden": "true" },
    svg("path", { d: path }),
  );

/**
 * @param {string} title
 * @param {string[]} problems
 * @param {boolean} isGrave
 */
export function banner(title, problems, isGrave) {
  const first = !isGrave && el("span", "first", problems[0]);
  const list = el("ul", "", ...problems.slice(0, 200).map((problem) => el("li", "", problem)));
  if (problems.length > 200) list.append(el("li", "", "`causeway report` lists the rest."));
  const details = el(
    "details",
    `banner ${isGrave ? "grave" : ""}`,
    el("summary", "", el("b", "", title), first),
    list,
  );
  details.open = isGrave;
  return isGrave ? set(details, { role: "alert" }) : details;
}

export class Shell {
  constructor() {
    /** @type {Tab[]} */
    this.tabs = [];
    /** @type {Map<Tab, View>} */
    this.views = new Map();
    this.strip = set(el("nav", "tabs"), { role: "tablist" });
    this.main = el("main", "");
    const sections = KEYS.flatMap(([title, keys]) => [el("h3", "", title), facts(...keys)]);
    this.help = el(
      "dialog",
      "",
      el("h2", "", "Mouse and keys"),
      ...sections,
      button("", "Close", () => this.help.close()),
    );
  }

  /**
   * @param {{title: string, remarks: string[], banners: import("./dom.js").Child[], tabs: Tab[]}} page
   */
  open({ title, remarks, banners, tabs }) {
    this.tabs = tabs;
    fill(
      this.strip,
      ...tabs.map((tab) =>
        set(
          button("", tab.title, () => this.go(tab.id)),
          { role: "tab" },
        ),
      ),
    );
    const header = el(
      "header",
      "top",
      el(
        "span",
        "brand",
        icon("M1 2h18v4H1zM1 8h11v4H1zM14 8h5v4h-5zM1 14h6v4H1z", "logo"),
        "Causeway",
      ),
      this.strip,
      set(el("h1", "", title), { title }),
      el("span", "remarks soft", remarks.filter(Boolean).join(" · ")),
      set(
        button(
          "round",
          icon("M10 2a8 8 0 100 16 8 8 0 000-16zm0 1.5v13a6.5 6.5 0 010-13z"),
          switchTheme,
          "Light or dark (T)",
        ),
        { "aria-label": "Light or dark" },
      ),
      set(
        button("round", "?", () => this.help.showModal(), "Mouse and keys (?)"),
        { "aria-label": "Help" },
      ),
    );
    fill(document.body, header, ...banners, this.main, this.help);
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("hashchange", () => this.show(location.hash.slice(1), {}));
    this.show(location.hash.slice(1), {});
  }

  /** @type {(id: string, wish?: Wish) => void} */
  go = (id, wish = {}) => {
    this.show(id, wish);
    location.hash = id;
  };

  /**
   * @param {string} id
   * @param {Wish} wish
   */
  show(id, wish) {
    const tab = this.tabs.find((each) => each.id === id) ?? this.tabs[0];
    const view = this.views.get(tab) ?? tab.make();
    if (!this.views.has(tab))
      this.main.append(set(view.element, { role: "tabpanel", "aria-label": tab.title }));
    this.views.set(tab, view);
    for (const each of this.views.values()) each.element.hidden = each !== view;
    this.tabs.forEach((each, i) => set(this.strip.children[i], { "aria-selected": each === tab }));
    hideTip();
    view.show?.(wish);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const isTyping =
      event.target instanceof Element && event.target.matches("input[type=search], select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || this.help.open) return;
    const tab = this.tabs[Number(event.key) - 1];
    const search = this.main.querySelector("[role=tabpanel]:not([hidden]) input[type=search]");
    if (tab) this.go(tab.id);
    else if (event.key === "t") switchTheme();
    else if (event.key === "?") this.help.showModal();
    else if (event.key === "/" && search instanceof HTMLInputElement) search.select();
    else return;
    event.preventDefault();
  }
}
