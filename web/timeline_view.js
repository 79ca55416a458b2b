// The tab of the timeline: what is in view and what is selected, and the elements that show it.
import { Surface } from "./canvas.js";
import { kindColour } from "./colours.js";
import { button, checkbox, el, fill, searchBox, set, swatch, takeKeys } from "./dom.js";
import { duration, number } from "./format.js";
import { clamp } from "./parts.js";
import { Run } from "./run.js";
import { boxDetails, rangeDetails } from "./timeline_details.js";
import { listenToTimeline } from "./timeline_input.js";
import { Links } from "./timeline_links.js";
import { timelineMap } from "./timeline_map.js";
import { TimelineModel } from "./timeline_model.js";
import { Painter } from "./timeline_paint.js";
import { timeOfBox } from "./timeline_rows.js";
import { paintRange, paintTracks } from "./timeline_scene.js";
import { markMatches } from "./timeline_search.js";

/** @typedef {import("./timeline_rows.js").Box} Box */

const LEAST_VIEW_NS = 20;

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
    this.shows = { arrows: true, path: true, onlyBusy: false };
    this.detailTimer = 0;

    this.surface = new Surface("tracks", (context, width, height) =>
      paintTracks(this, new Painter(context, width, this.view, this.matches), height),
    );
    this.ruler = new Surface("ruler", (context, width, height) => {
      const painter = new Painter(context, width, this.view);
      painter.ruler(height);
      paintRange(this, painter, height);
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
    this.search = searchBox("Search spans", () => markMatches(this));
    this.found = set(el("span", "found"), { role: "status" });
    this.arrowHint = el("span", "soft");
    this.lengthShown = el("span", "length");
    this.details = set(el("div", "details"), { "aria-live": "polite" });

    const lacks = omissions(run);
    this.isSummary = lacks.length > 0;
    const summary = `Summarised: ${lacks.join("; ")}. For full detail, zoom in and run the command that appears below.`;
    const keys = loads.map(({ title, kind }) => el("span", "", title, swatch(kindColour(kind))));
    this.axes = el(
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
      this.axes,
      this.scroller,
      this.details,
    );
    listenToTimeline(this);
  }

  toolbar() {
    /** @type {(title: string, key: "arrows" | "path" | "onlyBusy") => HTMLElement} */
    const toggle = (title, key) =>
      checkbox(title, this.shows[key], (isOn) => {
        this.shows[key] = isOn;
        this.setView(this.view);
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
      Math.max(this.model.rowsByTrack.size, this.model.samples.size) > 8 &&
        toggle("Only tracks busy in view", "onlyBusy"),
      this.model.path && toggle("Critical path", "path"),
      this.links.exist && toggle("Arrows", "arrows"),
      this.arrowHint,
      el("span", "spacer"),
      el("span", "hint", "Wheel to zoom, drag to pan, Shift-drag to choose a range"),
      this.found,
      this.search,
    );
  }

  /** @param {Wish} wish */
  show({ search }) {
    this.setView(this.view);
    this.describe();
    takeKeys(this.scroller);
    if (search === undefined) return;
    this.search.value = search;
    markMatches(this);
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
    if (this.shows.onlyBusy || this.model.mustBeBusyIn) {
      this.model.mustBeBusyIn = this.shows.onlyBusy ? this.view : null;
      this.model.layOut();
    }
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
    if (to < this.view.from || from > this.view.to)
      this.pan((from - this.timeAt(0.4)) / this.length);
    this.model.reveal(box.row);
    this.extent.style.height = `${this.model.height}px`;
    const y = this.model.stripOf(box.row)?.y ?? 0;
    const { scrollTop, clientHeight } = this.scroller;
    if (y < scrollTop || y > scrollTop + clientHeight - 20)
      this.scroller.scrollTop = y - clientHeight / 2;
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
    if (hadFocus) takeKeys(this.scroller);
  }

  repaint() {
    for (const surface of [this.surface, this.ruler, this.map]) surface.repaint();
  }
}
