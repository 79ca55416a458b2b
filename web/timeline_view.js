// The tab of the timeline: what is in view and what is selected, and the elements that show it.
import { Surface } from "./canvas.js";
import { kindColour, themed } from "./colours.js";
import { button, checkbox, el, fill, searchBox, set, swatch } from "./dom.js";
import { duration, matcher, number, plural } from "./format.js";
import { clamp, entryOf, firstAbove } from "./parts.js";
import { Run } from "./run.js";
import { boxDetails, rangeDetails } from "./timeline_details.js";
import { listenToTimeline } from "./timeline_input.js";
import { Links } from "./timeline_links.js";
import { timelineMap } from "./timeline_map.js";
import { TimelineModel } from "./timeline_model.js";
import { Painter } from "./timeline_paint.js";
import { labelOfBox, timeOfBox } from "./timeline_rows.js";

/** @typedef {import("./timeline_rows.js").Box} Box */

const LEAST_VIEW_NS = 20;
const MAX_STRONG_ARROWS = 200;

/**
 * @param {Run} run
 * @returns what the timeline lacks of the input
 */
function omissions({ parts: { spans, counters, messages, cpu }, outline }) {
  return [
    spans.cell_ns > 0 &&
      `spans shorter than ${duration(spans.cell_ns)} are merged with their neighbours`,
    spans.left_out > 0 && `${number(spans.left_out)} spans have no row`,
    spans.lacks_details && "some spans lack their values",
    cpu && cpu.stride > 1 && `1 in ${number(cpu.stride)} samples is shown`,
    counters.thinned && "counters keep only their highs and lows",
    messages.stride > 1 && `1 in ${number(messages.stride)} messages has an arrow`,
    outline.too_large_for_path && "there is no critical path",
  ].filter(Boolean);
}

/** @implements {View} */
export class TimelineView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.model = new TimelineModel(run);
    this.links = new Links(this.model);
    /** @type {Interval} */
    this.view = this.model.whole;
    /** @type {Box | null} */
    this.selection = null;
    /** @type {import("./timeline_links.js").Arrow[]} the selection's */
    this.arrows = [];
    /** @type {((label: Label) => boolean) | null} */
    this.matches = null;
    this.shows = { arrows: true, path: true };
    this.detailTimer = 0;

    this.surface = new Surface("tracks", (context, width, height) =>
      this.paint(new Painter(context, width, this.view, this.matches), height),
    );
    this.ruler = new Surface("ruler", (context, width, height) => {
      const painter = new Painter(context, width, this.view);
      painter.ruler(height);
      this.paintRange(painter, height);
    });
    const { surface: map, loads } = timelineMap(
      this.model,
      () => this.view,
      (view) => this.setView(view),
    );
    this.map = map;
    this.titles = el("div", "titles");
    /** @type {Map<import("./timeline_model.js").Lane, HTMLElement>} */
    this.titleElements = new Map();
    this.extent = el("div", "extent", this.surface.element, this.titles);
    this.scroller = set(el("div", "timeline scroller", this.extent), {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline. W and S zoom, A and D pan, arrows select.",
    });
    this.scroller.onscroll = () => this.surface.repaint();
    this.search = searchBox("Search spans", () => this.find());
    this.found = set(el("span", "found"), { role: "status" });
    this.arrowHint = el("span", "soft");
    this.lengthShown = el("span", "length");
    this.details = set(el("div", "details"), { "aria-live": "polite" });

    const lacks = omissions(run);
    this.isSummary = lacks.length > 0;
    const summary = `Summarised: ${lacks.join("; ")}. For full detail, zoom in and run the command that appears below.`;
    const keys = loads.map(({ title, kind }) => el("span", "", title, swatch(kindColour(kind))));
    const axes = el(
      "div",
      "axes",
      el("div", "keys", ...keys),
      map.element,
      this.lengthShown,
      this.ruler.element,
    );
    this.element = el(
      "div",
      "fills",
      this.toolbar(),
      this.isSummary && el("div", "note", summary),
      axes,
      this.scroller,
      this.details,
    );
    listenToTimeline(this);
  }

  toolbar() {
    /** @type {(title: string, key: "arrows" | "path") => HTMLElement} */
    const toggle = (title, key) =>
      checkbox(title, (isOn) => {
        this.shows[key] = isOn;
        this.surface.repaint();
      });
    const zooms = [
      set(
        button("", "−", () => this.zoom(2, 0.5), "Zoom out (S)"),
        { "aria-label": "Zoom out" },
      ),
      set(
        button("", "+", () => this.zoom(0.5, 0.5), "Zoom in (W)"),
        { "aria-label": "Zoom in" },
      ),
      button("", "Whole run", () => this.setView(this.model.whole), "Show all (0)"),
    ];
    return el(
      "div",
      "toolbar",
      el("div", "segments", ...zooms),
      this.model.path && toggle("Critical path", "path"),
      this.links.exist && toggle("Arrows", "arrows"),
      this.arrowHint,
      el("span", "spacer"),
      this.found,
      this.search,
    );
  }

  /** @param {Wish} wish */
  show({ search }) {
    this.setView(this.view);
    this.describe();
    this.scroller.focus();
    if (search === undefined) return;
    this.search.value = search;
    this.find();
  }

  get length() {
    return this.view.to - this.view.from;
  }

  /** @param {number} share of the view */
  timeAt(share) {
    return this.view.from + share * this.length;
  }

  /** @param {Interval} wanted */
  setView(wanted) {
    const { whole } = this.model;
    const length = Math.min(
      Math.max(wanted.to - wanted.from, LEAST_VIEW_NS),
      whole.to - whole.from,
    );
    const from = clamp(wanted.from, whole.from, whole.to - length);
    this.view = { from, to: from + length };
    fill(this.lengthShown, `${duration(length)} in view`);
    this.repaint();
    if (!this.selection && !this.run.range) this.describeSoon();
  }

  /**
   * @param {number} factor
   * @param {number} pivot the share of the view that stays still
   */
  zoom(factor, pivot) {
    const length = Math.max(this.length * factor, LEAST_VIEW_NS);
    const from = this.timeAt(pivot) - pivot * length;
    this.setView({ from, to: from + length });
  }

  /** @param {number} share of the view */
  pan(share) {
    this.setView({ from: this.timeAt(share), to: this.timeAt(1 + share) });
  }

  /** Zooms to what is selected or chosen. */
  focus() {
    const time = this.selection ? timeOfBox(this.selection) : this.run.range;
    const margin = time ? (time.to - time.from) / 20 || this.length / 20 : 0;
    if (time) this.setView({ from: time.from - margin, to: time.to + margin });
  }

  /** @param {Box | null} box */
  select(box) {
    this.selection = box;
    this.arrows = box ? this.links.arrowsOf(box) : [];
    this.describe();
    this.repaint();
  }

  /**
   * Selects it, and brings it into view.
   * @param {Box} box
   */
  goTo(box) {
    const { from, to } = timeOfBox(box);
    this.model.reveal(box.row);
    this.extent.style.height = `${this.model.height}px`;
    const y = this.model.stripOf(box.row)?.y ?? 0;
    const { scrollTop, clientHeight } = this.scroller;
    if (y < scrollTop || y > scrollTop + clientHeight - 20)
      this.scroller.scrollTop = y - clientHeight / 2;
    if (to < this.view.from || from > this.view.to)
      this.pan((from - this.timeAt(0.4)) / this.length);
    this.select(box);
  }

  /** @param {Interval | null} range */
  choose(range) {
    this.run.range = range;
    this.selection = null;
    this.arrows = [];
    this.describeSoon();
    this.repaint();
  }

  describeSoon() {
    clearTimeout(this.detailTimer);
    this.detailTimer = setTimeout(() => this.describe(), 100);
  }

  describe() {
    const { range } = this.run;
    const hadFocus = this.details.contains(document.activeElement);
    clearTimeout(this.detailTimer);
    fill(
      this.details,
      ...(this.selection
        ? boxDetails(this, this.selection)
        : rangeDetails(this, range ?? this.view, Boolean(range))),
    );
    if (hadFocus) this.scroller.focus();
  }

  /** The rows that a search looks through. */
  get searchedRows() {
    return [
      ...this.model.rows.filter((row) => row.kind !== "path"),
      ...[...this.model.stackRows.values()].flat(),
    ];
  }

  find() {
    const matchesName = matcher(this.search.value);
    /** @type {Map<Label, boolean>} */
    const known = new Map();
    const matches = (this.matches =
      matchesName && ((label) => entryOf(known, label, () => matchesName(label.name))));
    let count = 0;
    for (const row of matches ? this.searchedRows : [])
      row.names.forEach(
        (name, i) => (count += matches?.(row.labels[name]) ? (row.counts[i] ?? 1) : 0),
      );
    const about = this.run.parts.spans.cell_ns ? "About " : "";
    fill(this.found, matches && (count ? about + plural(count, "match", "matches") : "No match"));
    this.repaint();
  }

  /** @param {1 | -1} way */
  nextMatch(way) {
    const { matches, selection } = this;
    if (!matches) return;
    /** @param {number} time */
    const after = (time) => {
      const boxes = this.searchedRows.flatMap((row) => {
        let index = way > 0 ? firstAbove(row.starts, time) : firstAbove(row.starts, time - 0.5) - 1;
        while (index >= 0 && index < row.names.length && !matches(row.labels[row.names[index]]))
          index += way;
        return index >= 0 && index < row.names.length ? [{ row, index }] : [];
      });
      return boxes.sort((a, b) => way * (timeOfBox(a).from - timeOfBox(b).from))[0];
    };
    const start =
      selection && matches(labelOfBox(selection))
        ? timeOfBox(selection).from
        : way > 0
          ? this.view.from - 1
          : this.view.to;
    const box = after(start) ?? after(-way * Infinity);
    if (!box) return;
    const { from, to } = timeOfBox(box);
    if (to > from && to - from < this.length / 200)
      this.setView({ from: from - 10 * (to - from), to: to + 10 * (to - from) });
    this.goTo(box);
  }

  repaint() {
    for (const surface of [this.surface, this.ruler, this.map]) surface.repaint();
  }

  /** @param {import("./timeline_model.js").Lane} lane */
  titleOf(lane) {
    const element = entryOf(this.titleElements, lane, () => {
      const toggle = () => {
        lane.isOpen = !lane.isOpen;
        this.model.layOut();
        this.repaint();
      };
      const classes = lane.members ? "title heading" : "title";
      return set(
        lane.members || lane.canOpen ? button(classes, null, toggle) : el("div", classes),
        { title: lane.title },
      );
    });
    const state = `${lane.y} ${lane.height} ${lane.isOpen}`;
    if (element.dataset.state === state) return element;
    element.dataset.state = state;
    element.style.top = `${lane.y}px`;
    element.style.height = `${lane.height}px`;
    fill(
      element,
      el("span", "", lane.title),
      el("small", "", lane.remark),
      el("small", "hidden-rows", this.model.hiddenIn(lane)),
    );
    return element.tagName === "BUTTON" ? set(element, { "aria-expanded": lane.isOpen }) : element;
  }

  /**
   * Keeps those that stay, since one may have the focus.
   * @param {HTMLElement[]} titles
   */
  showTitles(titles) {
    for (const old of [...this.titles.children])
      if (!titles.some((title) => title === old)) old.remove();
    titles.forEach((title, i) => {
      if (this.titles.children[i] !== title)
        this.titles.insertBefore(title, this.titles.children[i] ?? null);
    });
  }

  /**
   * @param {Painter} painter
   * @param {number} height
   */
  paint(painter, height) {
    const top = this.scroller.scrollTop;
    /** @param {{y: number, height: number}} part */
    const isInView = (part) => part.y + part.height > top && part.y < top + height;
    const lanes = this.model.lanes.filter(isInView);
    this.extent.style.height = `${this.model.height}px`;
    this.showTitles(lanes.map((lane) => this.titleOf(lane)));
    for (const { x } of painter.ticks) painter.rectangle(themed("grid"), x, 0, 1, height);
    for (const lane of lanes) {
      if (lane.members)
        painter.rectangle(themed("panel"), 0, lane.y - top, painter.width, lane.height);
      painter.rectangle(themed("line"), 0, lane.y + lane.height - top - 1, painter.width, 1);
      for (const strip of lane.strips.filter(isInView)) painter.strip(strip, top);
    }
    if (this.shows.path) this.paintPath(painter, top);
    this.paintArrows(painter, top);
    this.paintRange(painter, height);
    const strip = this.selection && this.model.strips.get(this.selection.row);
    if (!this.selection || !strip) return;
    const { x, width } = painter.extent(timeOfBox(this.selection));
    painter.context.strokeStyle = themed("text");
    painter.context.lineWidth = 2;
    painter.context.strokeRect(x, strip.y - top, width, strip.height - 1);
  }

  /**
   * A line above each track while the critical path is on it.
   * @param {Painter} painter
   * @param {number} top
   */
  paintPath(painter, top) {
    const { path, lanesByTrack } = this.model;
    if (!path) return;
    for (let [index, end] = path.within(this.view); index < end; ) {
      const lane = lanesByTrack.get(path.names[index]);
      const { x, width } = painter.extent(timeOfBox({ row: path, index }));
      if (lane) painter.rectangle(themed("hot"), x, lane.y - top + 0.5, width, 2.5);
      index = Math.max(
        index + 1,
        firstAbove(path.ends, this.view.from + (x + 0.5) / painter.scale, index),
      );
    }
  }

  /**
   * @param {Painter} painter
   * @param {number} top
   */
  paintArrows(painter, top) {
    const inView = this.shows.arrows && this.links.exist ? this.links.arrowsIn(this.view) : [];
    const own = this.arrows.length <= MAX_STRONG_ARROWS ? this.arrows : [];
    fill(this.arrowHint, !inView && "zoom in, or select a span, to see them");
    for (const arrow of [...(inView ?? []), ...own]) {
      const [tail, head] = [this.model.stripOf(arrow.tail.row), this.model.stripOf(arrow.head.row)];
      if (!tail || !head) continue;
      const isDown = head.y >= tail.y;
      painter.arrow(
        arrow,
        tail.y - top + (isDown ? tail.height - 1 : 0),
        head.y - top + (isDown ? 0 : head.height - 1),
        own.includes(arrow),
      );
    }
  }

  /**
   * @param {Painter} painter
   * @param {number} height
   */
  paintRange(painter, height) {
    const { range } = this.run;
    if (!range || range.to < this.view.from) return;
    const { x, width } = painter.extent(range);
    painter.rectangle(themed("accent"), x, 0, width, height, 0.12);
    for (const edge of [x, x + width - 1]) painter.rectangle(themed("accent"), edge, 0, 1, height);
  }
}
