// The tab of a run's flame graph, with the table of its functions.
import { fillOf, kindColour, kindTitle } from "./colours.js";
import {
  button,
  choices,
  dropdown,
  el,
  facts,
  fill,
  searchBox,
  set,
  swatch,
  takeKeys,
} from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { FlameNode, flameOf } from "./flame_tree.js";
import { duration, matcher, number, percent, plural } from "./format.js";
import { entryOf } from "./parts.js";
import { Run } from "./run.js";
import { Stacks } from "./stacks.js";
import { Table, nameCell } from "./table.js";

const MAX_THREADS = 2000;

/**
 * Each process and thread that has any time, the busiest first.
 * @param {Run} run
 * @param {Stacks} stacks
 * @returns {[string, string][]}
 */
function threadChoices(run, stacks) {
  const { track, weight } = stacks.part.moments;
  const { tracks } = run.outline;
  /** @type {Map<number, {ns: number}>[]} */
  const [threads, processes] = [new Map(), new Map()];
  track.forEach((id, i) => {
    entryOf(threads, tracks[id].thread, () => ({ ns: 0 })).ns += weight[i];
    entryOf(processes, tracks[id].process, () => ({ ns: 0 })).ns += weight[i];
  });
  /** @type {(times: Map<number, {ns: number}>, key: string, title: (id: number) => string) => [string, string][]} */
  const list = (times, key, title) =>
    [...(times.size > 1 ? times : [])]
      .sort((a, b) => b[1].ns - a[1].ns)
      .slice(0, MAX_THREADS)
      .map(([id, { ns }]) => [`${key} ${id}`, `${title(id)} · ${duration(ns)}`]);
  return [
    ["", "All threads"],
    ...list(
      processes,
      "process",
      (id) => `${run.processTitle(id)}, pid ${run.outline.processes[id].pid}`,
    ),
    ...list(threads, "thread", (id) => run.trackTitle(id)),
  ];
}

/** @implements {View} */
export class FlameView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.stacks = run.metrics[0];
    this.weights = this.stacks.weights();
    this.isBottomUp = false;
    this.whole = 0;
    /** @type {Interval | null | undefined} that it was last made for */
    this.range = undefined;
    /** @type {Table<import("./stacks.js").Hotspot> | null} */
    this.table = null;

    this.graph = new FlameGraph({
      fill: (node) => fillOf(node.label),
      remark: (node) => percent(node.total, this.whole),
      describe: (node) => this.describe(node),
      selected: (node) => this.showSelection(node),
    });
    const titles = run.metrics.map(
      (stacks) => /** @type {[string, string]} */ ([stacks.id, stacks.title]),
    );
    this.metric = dropdown("What to weigh", titles, () => this.chooseMetric());
    this.metric.hidden = false;
    this.threads = dropdown("Thread", [], () => {});
    this.search = searchBox("Search names", () => this.find());
    this.found = set(el("span", "found"), { role: "status" });
    this.chip = el("span", "");
    this.legend = el("span", "legend");
    this.note = el("div", "note");
    this.selection = set(el("div", "selection"), { role: "status" });
    this.listing = el("div", "listing scroller");
    const direction = choices("segments", ["Top-down", "Bottom-up"], (index) => {
      this.isBottomUp = index > 0;
      this.update();
    });
    const tools = [
      this.metric,
      direction.element,
      this.threads,
      this.chip,
      el("span", "spacer"),
      this.found,
      this.search,
    ];
    const status = el("div", "toolbar status", this.selection, this.legend);
    this.element = el(
      "div",
      "fills",
      el("div", "toolbar", ...tools),
      this.note,
      this.graph.element,
      status,
      this.listing,
    );
  }

  /** @param {Wish} wish */
  show({ metric, search }) {
    if (search !== undefined) this.search.value = search;
    if (metric) this.metric.value = metric;
    if (metric || this.range === undefined) this.chooseMetric();
    else if (search !== undefined || this.range !== this.run.range) this.update();
    takeKeys(this.graph.element);
  }

  chooseMetric() {
    this.stacks = this.run.metric(this.metric.value) ?? this.stacks;
    const threads = dropdown("Thread", threadChoices(this.run, this.stacks), () => this.update());
    this.threads.replaceWith(threads);
    this.threads = threads;
    const kinds = new Set(this.stacks.labels.map((label) => label.kind));
    fill(
      this.legend,
      ...[...kinds].map((kind) => el("span", "", swatch(kindColour(kind)), kindTitle(kind))),
    );
    this.update();
  }

  update() {
    const { run, stacks } = this;
    const [key, id] = this.threads.value.split(" ");
    /** @param {number} track */
    const hasTrack = (track) =>
      run.outline.tracks[track][key === "thread" ? "thread" : "process"] === Number(id);
    this.range = run.range;
    this.weights = stacks.weights(run.range, key ? hasTrack : null);

    const root = flameOf(stacks, this.weights, this.isBottomUp);
    this.whole = root.total;
    this.graph.zoom(root);

    const hotspots = stacks.hotspots(this.weights);
    this.table = new Table(
      run.hotspotColumns(stacks, hotspots, (name) => this.find(name)),
      hotspots,
    );
    fill(this.listing, this.table.element);

    const clear = () => {
      run.range = null;
      this.update();
    };
    fill(
      this.chip,
      run.range &&
        button(
          "chip",
          `${duration(run.range.to - run.range.from)} of the timeline ✕`,
          clear,
          "Show the whole run",
        ),
    );
    const lacksStacks =
      stacks.id === "gpu_by_region" && run.metric("cpu") && !run.metric("gpu_by_stack");
    const isEstimate = stacks.part.stride > 1 && Boolean(key || run.range);
    fill(
      this.note,
      isEstimate &&
        `Estimated from 1 in ${number(stacks.part.stride)} events. The whole run's figures are exact. `,
      lacksStacks &&
        "Record with --launch-stacks to see GPU time under the code that launched it. ",
      stacks.part.pruned &&
        "There are too many stacks to keep, so the lightest are under [rare callees].",
    );
    this.find();
  }

  /** @param {string} [name] from the table, which then stays as it is */
  find(name) {
    if (name !== undefined) this.search.value = name;
    const matches = matcher(this.search.value);
    this.graph.highlight(matches);
    if (name === undefined) this.table?.filter(matches);
    if (!matches) return fill(this.found);
    const hits = this.stacks.labels.map((label) => matches(label.name));
    const cost = this.stacks
      .costs(this.weights, (node) => hits[this.stacks.labelIds[node]])
      .get(true);
    const names = plural(hits.filter(Boolean).length, "name");
    return fill(
      this.found,
      cost ? `${names}: ${duration(cost.total)}, ${percent(cost.total, this.whole)}` : "No match",
    );
  }

  /**
   * @param {FlameNode} node
   * @returns the line of the member that has most time
   */
  placeOf(node) {
    const heaviest = node.weights.reduce(
      (best, weight, i) => (weight > node.weights[best] ? i : best),
      0,
    );
    return node.depth ? this.stacks.placeOf(node.members[heaviest]) : { file: "", line: 0 };
  }

  /** @param {number} ns */
  amount(ns) {
    return `${duration(ns)} (${percent(ns, this.whole)})`;
  }

  /** @param {FlameNode} node */
  describe(node) {
    const { file, line } = this.placeOf(node);
    return [
      el("b", "", node.label.name),
      facts(
        ["Total", this.amount(node.total)],
        node.self > 0 && ["Self", this.amount(node.self)],
        node.label.module !== "" && ["Module", node.label.module],
        file !== "" && ["Source", `${file}:${line}`],
      ),
    ];
  }

  /** @param {FlameNode} node */
  showSelection(node) {
    const { file, line } = this.placeOf(node);
    fill(
      this.selection,
      el("b", "", nameCell(node.label.name, node.label.kind)),
      el("span", "", `total ${this.amount(node.total)}`),
      node.depth > 0 && el("span", "", `self ${this.amount(node.self)}`),
      this.run.placeLink(file, line, this.stacks.id),
      this.graph.focus?.depth
        ? button("link", "Zoom out", () => this.graph.zoom(node.path[0]))
        : null,
    );
  }
}
