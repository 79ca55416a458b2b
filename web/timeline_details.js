// What the pane below the timeline, and its tooltips, say.
import { ranking } from "./cards.js";
import { kindTitle } from "./colours.js";
import { button, el, facts, set } from "./dom.js";
import { bytes, duration, instant, number, plural, shortName } from "./format.js";
import { sumOf } from "./parts.js";
import { Stacks } from "./stacks.js";
import { nameCell } from "./table.js";
import { labelOfBox, timeOfBox } from "./timeline_rows.js";
import { TimelineView } from "./timeline_view.js";

/** @typedef {import("./timeline_rows.js").Box} Box */
/** @typedef {[string, import("./dom.js").Child]} Fact */

/** @type {(title: string, ...children: import("./dom.js").Child[]) => HTMLElement} */
const column = (title, ...children) => el("section", "", el("h3", "", title), ...children);

/**
 * @param {Box} box
 * @returns {(Fact | false)[]}
 */
export function timeFacts(box) {
  const { row, index } = box;
  const { from, to } = timeOfBox(box);
  const count = row.counts[index] ?? 1;
  return [
    row.kind !== "points" && [
      row.kind === "samples" ? "Sampled for" : "Duration",
      duration(to - from),
    ],
    ["Start", instant(from, row.kind === "samples" ? 1e5 : 1)],
    count > 1 && [
      "Merged",
      `${plural(count, row.kind === "points" ? "point" : "short span")}, named after a main one`,
    ],
    count > 1 && row.kind !== "points" && ["Busy", duration(row.busyOf(index, index + 1))],
  ];
}

/**
 * @param {string} key
 * @param {string | number | number[] | null} value
 * @returns {Fact}
 */
function valueFact(key, value) {
  if (Array.isArray(value)) return [key, value.join(" × ")];
  return [
    key.replace(/^(shared|scratch)_bytes$/, "$1 memory"),
    typeof value === "number" && key.endsWith("bytes") ? bytes(value) : String(value),
  ];
}

/**
 * @param {TimelineView} view
 * @param {string} title
 * @param {Stacks | undefined} stacks
 * @param {number | undefined} node
 */
function stackColumn({ run }, title, stacks, node) {
  if (!stacks || !node) return null;
  const frames = stacks
    .pathOf(node)
    .slice(0, 200)
    .map((each) => {
      const { label, file, line } = stacks.placeOf(each);
      return el(
        "li",
        "",
        nameCell(label.name, label.kind),
        run.placeLink(file, line, stacks.id) ?? el("span", "soft", label.module),
      );
    });
  return column(title, el("ol", "frames", ...frames));
}

/**
 * @param {TimelineView} view
 * @param {Box} box
 * @returns {(Fact | false)[]}
 */
function launchFacts(view, box) {
  const launches = view.links.launchesOf(box);
  if (!launches.length) return [];
  const { tail, head } = launches[0];
  /** @param {Box} other */
  const link = (other) => button("link", shortName(labelOfBox(other).name), () => view.goTo(other));
  if (head.row === box.row)
    return [
      ["Launched by", link(tail)],
      ["Since the launch", duration(timeOfBox(head).from - timeOfBox(tail).from)],
    ];
  const gpuTime = sumOf(launches, ({ head: { row, index } }) => row.busyOf(index, index + 1));
  return [
    ["GPU work", `${duration(gpuTime)} in ${plural(launches.length, "operation")}`],
    [launches.length > 1 ? "First" : "Launched", link(head)],
  ];
}

/**
 * @param {TimelineView} view
 * @param {Box} box
 */
export function boxDetails(view, box) {
  const { run } = view;
  const { row, index } = box;
  const label = labelOfBox(box);
  const { details } = run.parts.spans;
  const detail = row.kind === "spans" ? details[row.details[index] - 1] : undefined;
  const call = view.links
    .partners(box)
    .find((other) => details[other.row.details[other.index] - 1]?.launch);
  const launch = detail?.launch ?? (call && details[call.row.details[call.index] - 1].launch);
  const total =
    row.kind === "spans"
      ? run.report.spans.find((span) => span.name === label.name && span.category === label.kind)
      : undefined;
  const values = Object.entries(detail?.values ?? {}).map(([key, value]) => valueFact(key, value));
  const where = row.kind === "path" ? "the critical path" : run.trackTitle(row.track);
  return [
    el(
      "header",
      "",
      el("b", "", nameCell(label.name, label.kind)),
      el(
        "span",
        "soft",
        row.kind === "spans" ? `${kindTitle(label.kind)}, on ${where}` : `on ${where}`,
      ),
      el("span", "spacer"),
      button("", "Zoom to it", () => view.focus()),
      button("", "Choose its range", () => view.choose(timeOfBox(box))),
    ),
    el(
      "div",
      "columns",
      column("This one", facts(...timeFacts(box), ...launchFacts(view, box))),
      values.length > 0 && column("Values", facts(...values)),
      total &&
        column(
          `All ${number(total.count)} of this name`,
          facts(
            ["Total", duration(total.total_ns)],
            ["Mean", duration(total.mean_ns)],
            ["Median", duration(total.p50_ns)],
            ["p99", duration(total.p99_ns)],
            ["Range", `${duration(total.min_ns)} to ${duration(total.max_ns)}`],
          ),
        ),
      stackColumn(view, "Launched from", run.metric("gpu_by_stack"), launch),
      row.kind === "samples" && stackColumn(view, "Stack", view.model.cpu, row.details[index]),
    ),
  ];
}

/**
 * The self time of each name in the range.
 * @param {TimelineView} view
 * @param {Interval} range
 * @param {boolean} onQueues or else on the host
 */
function spanTimes({ model, run }, range, onQueues) {
  const times = new Float64Array(run.parts.spans.names.length);
  for (const [track, rows] of model.rowsByTrack) {
    if ((run.outline.tracks[track].kind === "queue") !== onQueues) continue;
    rows.forEach((row, at) => {
      const above = row.depth ? rows[at - 1] : null;
      let [parent] = above?.within(range) ?? [0];
      for (let [index, end] = row.within(range); row.kind === "spans" && index < end; index++) {
        const ns = row.busyOf(index, index + 1) * row.shareWithin(index, range);
        times[row.names[index]] += ns;
        while (above && above.ends[parent] <= row.starts[index]) parent++;
        if (above) times[above.names[parent]] -= ns;
      }
    });
  }
  const costs = model.labels.map((label, i) => ({ label, self: times[i] }));
  return costs.filter((cost) => cost.self > 0).sort((a, b) => b.self - a.self);
}

/**
 * @param {TimelineView} view
 * @param {Interval} range
 */
export function detailCommand({ run }, { from, to }) {
  const command = `causeway view ${run.outline.input} --from ${Math.floor(from)}ns --to ${Math.ceil(to)}ns -o part.html`;
  return set(el("code", "command", command), {
    title: "Run this for a page of the range in full detail",
  });
}

/**
 * @param {TimelineView} view
 * @param {Interval} range
 * @param {boolean} isChosen
 */
export function rangeDetails(view, range, isChosen) {
  const { run } = view;
  const length = range.to - range.from;
  const isWhole = length >= view.model.whole.to - view.model.whole.from;
  const areMerged = run.parts.spans.cell_ns > 0;
  /** @param {string} id */
  const hotspots = (id) => {
    const stacks = run.metric(id);
    return stacks ? stacks.hotspots(stacks.weights(isWhole ? null : range)) : [];
  };
  // A merged box has one name for many, so the thinned stacks tell more of those.
  const gpuWork = areMerged ? hotspots("gpu_by_region") : spanTimes(view, range, true);
  const spans = areMerged || isWhole ? hotspots("span_time") : spanTimes(view, range, false);
  /** @param {boolean} isThinned */
  const doubt = (isThinned) => (isThinned && !isWhole ? " (estimated)" : "");
  /** @type {(title: string, costs: {label: Label, self: number}[], tab?: string) => HTMLElement | false} */
  const top = (title, costs, tab = "timeline") => {
    const rows = costs.slice(0, 6).map(({ label: { name, kind }, self }) => ({
      name,
      kind,
      ns: self,
      follow: () => run.go(tab, { search: name, metric: "cpu" }),
    }));
    return (
      rows.length > 0 &&
      column(
        title,
        ranking(
          rows,
          sumOf(costs, (cost) => cost.self),
        ),
      )
    );
  };
  const showFlame = () => {
    run.range = isWhole ? null : range;
    run.go("flame");
  };
  return [
    el(
      "header",
      "",
      el("b", "", `${isChosen ? "Chosen" : "In view"}: ${duration(length)}`),
      el(
        "span",
        "soft",
        `${instant(range.from, length / 1000, range.to)} to ${instant(range.to, length / 1000)}`,
      ),
      el("span", "spacer"),
      view.isSummary && !isWhole && detailCommand(view, range),
      isChosen && button("", "Zoom to it", () => view.focus()),
      run.metrics.length > 0 && button("", "Flame graph of it", showFlame),
    ),
    el(
      "div",
      "columns",
      top(`GPU work${doubt(areMerged)}`, gpuWork),
      top(`Spans, by self time${doubt(areMerged)}`, spans),
      top(`Functions, by self time${doubt(run.parts.cpu?.stride !== 1)}`, hotspots("cpu"), "flame"),
    ),
  ];
}
