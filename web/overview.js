// The first tab of a run: its totals, what to fix, and the top of each list.
import { TOP_ROWS, card, ranking, stackedBars, tile } from "./cards.js";
import { causalCard } from "./causal_view.js";
import { kindColour } from "./colours.js";
import { coverageTiles } from "./coverage_view.js";
import { button, el } from "./dom.js";
import { findingsCard } from "./findings.js";
import { bytes, duration, number, percent, plural } from "./format.js";
import { maxOf, sumOf } from "./parts.js";
import { Run } from "./run.js";
import { SPAN_GROUPS } from "./run_tables.js";

/** @type {[string, string, string][]} */
const IDLE_CAUSES = [
  ["late_launch_ns", "host launched late", "hsl(32 90% 58%)"],
  ["synchronisation_ns", "host in a synchronisation", "hsl(4 75% 62%)"],
  ["copy_ns", "copy or memset", "hsl(322 60% 62%)"],
  ["other_queue_ns", "another queue", "hsl(262 55% 66%)"],
  ["latency_ns", "launch latency", "hsl(208 65% 62%)"],
  ["unknown_ns", "idle, cause unknown", "var(--faint)"],
];

/** @type {[string, string, string][]} */
const STEP_PARTS = [
  ["data_ns", "data", "hsl(32 90% 58%)"],
  ["forward_ns", "forward", "hsl(208 70% 60%)"],
  ["backward_ns", "backward", "hsl(250 60% 68%)"],
  ["optimizer_ns", "optimiser", "hsl(170 50% 48%)"],
];

/** @param {DeviceName} device */
const deviceTitle = ({ rank, number: id }) =>
  rank === null ? `GPU ${id}` : `Rank ${rank} GPU ${id}`;

/** @type {(run: Run, table: string) => HTMLElement} */
const tableLink = (run, table) =>
  button("link", "All", () => run.go("tables", { table }), `The whole table: ${table}`);

/** @param {Run} run */
function tiles({ report, outline, parts }) {
  const cpu = sumOf(report.processes, (process) => process.cpu_ns);
  const threads = sumOf(report.processes, (process) => process.threads);
  const ranks = new Set(report.processes.flatMap((process) => process.rank ?? [])).size;
  const devices = parts.idle?.idle ?? [];
  const gpuSpan = sumOf(devices, (device) => device.span_ns);
  const peak = maxOf(
    report.counters,
    (counter) => (counter.name === "Peak memory" && counter.max) || 0,
  );
  const models = new Set(
    report.gpu.devices.filter((device) => device.operations).map((device) => device.name),
  );
  const failed = report.processes[0]?.exit_status;
  const distortion = report.function_tracing.distortion_ns ?? 0;
  const { period_ns: period, source } = report.sampling;
  return [
    report.wall_ns > 0 &&
      tile(
        "Elapsed",
        duration(report.wall_ns),
        outline.partial
          ? `of ${duration(outline.whole_ns)}`
          : failed
            ? `exit status ${failed}`
            : "the whole run",
      ),
    cpu > 0 &&
      !outline.partial &&
      tile("CPU time", duration(cpu), `${(cpu / report.wall_ns).toFixed(1)} cores on average`),
    gpuSpan > 0 &&
      tile(
        "GPU in kernels",
        percent(gpuSpan - sumOf(devices, (device) => device.idle_ns), gpuSpan),
        [...models].join(", ") || "from first to last",
      ),
    threads > 0 &&
      tile(
        "Threads",
        number(threads),
        `in ${ranks > 1 ? plural(ranks, "rank") : plural(report.processes.length, "process", "processes")}`,
      ),
    peak > 0 &&
      tile(
        "Peak memory",
        bytes(peak),
        report.processes.length > 1 ? "of the largest process" : "resident",
      ),
    report.samples.count > 0 &&
      tile("Samples", number(report.samples.count), `every ${duration(period)}, by ${source}`),
    outline.spans > 0 && tile("Spans", number(outline.spans), plural(outline.span_names, "name")),
    distortion > 0 &&
      tile(
        "Added by tracing",
        duration(distortion),
        cpu > 0 && !outline.partial
          ? `${percent(Math.min(distortion, cpu), cpu)} of the CPU time`
          : "at least",
      ),
  ];
}

/** @param {Run} run */
function functionsCard(run) {
  const cpu = run.metric("cpu");
  if (!cpu) return null;
  const rows = cpu.hotspots(cpu.weights()).map(({ label: { name, kind }, self }) => {
    return { name, kind, ns: self, follow: () => run.go("flame", { metric: "cpu", search: name }) };
  });
  return card(
    "Functions, by self time",
    tableLink(run, "Functions"),
    ranking(
      rows,
      sumOf(rows, (row) => row.ns),
    ),
  );
}

/** @param {Run} run */
function spanCards(run) {
  return SPAN_GROUPS.map(([title, has]) => {
    const spans = run.report.spans.filter((span) => has(span.category));
    const rows = spans
      .map(({ name, category, self_ns }) => ({
        name,
        kind: category,
        ns: self_ns,
        follow: () => run.go("timeline", { search: name }),
      }))
      .sort((a, b) => b.ns - a.ns);
    const heading = spans.some((span) => span.self_ns !== span.total_ns)
      ? `${title}, by self time`
      : title;
    const whole = sumOf(rows, (row) => row.ns);
    const isTrifle =
      ["copy", "memset"].includes(spans[0]?.category) && whole < run.report.gpu.total_ns / 50;
    return whole > 0 && !isTrifle && card(heading, tableLink(run, title), ranking(rows, whole));
  });
}

/** @param {Run} run */
function idleCard(run) {
  const devices = (run.parts.idle?.idle ?? []).filter((device) => device.span_ns);
  if (!devices.length) return null;
  const rows = devices.slice(0, 2 * TOP_ROWS).map(({ device, span_ns, idle_ns, causes }) => ({
    name: deviceTitle(device),
    times: [span_ns - idle_ns, ...IDLE_CAUSES.map(([key]) => causes[key])],
    remark: `${percent(idle_ns, span_ns)} idle`,
  }));
  const late = devices[0].late_in.slice(0, 4).map((share) => {
    return {
      name: [share.span, share.function].filter(Boolean).join(": ") || "[host]",
      kind: "gpu-api",
      ns: share.total_ns,
    };
  });
  /** @type {[string, string][]} */
  const parts = IDLE_CAUSES.map(([, title, colour]) => [title, colour]);
  return card(
    "GPU time, from first kernel to last",
    button("link", "Timeline", () => run.go("timeline")),
    stackedBars([["kernels", kindColour("kernel")], ...parts], rows),
    late.length > 0 && el("h3", "", `Where the host was while ${rows[0].name} waited for a launch`),
    ranking(late, devices[0].idle_ns),
  );
}

/** @param {Run} run */
function pathCards(run) {
  const { whatif } = run.parts;
  if (!whatif) return [];
  const path = whatif.critical_path.map(({ name, category, total_ns }) => ({
    name,
    kind: category,
    ns: total_ns,
  }));
  const gains = whatif.candidates.map(({ name, category, saves_ns }) => ({
    name,
    kind: category,
    ns: saves_ns,
  }));
  const notes = whatif.notes.map((note) => el("p", "soft", `Note: ${note}.`));
  return [
    card(
      "On the critical path",
      button("link", "Timeline", () => run.go("timeline")),
      ranking(path, whatif.replayed_ns),
    ),
    gains[0]?.ns > 0 &&
      card("Saved if this took half as long", null, ranking(gains, whatif.replayed_ns), ...notes),
  ];
}

/** @param {Run} run */
function stepsCard(run) {
  const { steps } = run.report;
  const longest = new Set([...steps].sort((a, b) => b.total_ns - a.total_ns).slice(0, 2));
  const rows = steps
    .filter((step, i) => longest.has(step) || i % Math.ceil(steps.length / (TOP_ROWS - 2)) === 0)
    .map((step) => ({
      name: `Step ${step.step}`,
      times: STEP_PARTS.map(([key]) => step[key]),
      remark: duration(step.total_ns),
    }));
  const title =
    rows.length < steps.length
      ? `${rows.length} of ${number(steps.length)} training steps, with the longest`
      : "Training steps";
  return (
    steps.length > 0 &&
    card(
      title,
      tableLink(run, "Training steps"),
      stackedBars(
        STEP_PARTS.map(([, name, colour]) => [name, colour]),
        rows,
      ),
    )
  );
}

/** @param {Run} run */
function ranksCard(run) {
  const { ranks } = run.report.mpi;
  const worst = [...ranks].sort((a, b) => b.caused_ns - a.caused_ns).slice(0, TOP_ROWS);
  /** @type {(part: [string, string], key: "caused_ns" | "waited_ns") => HTMLElement} */
  const bars = (part, key) =>
    stackedBars(
      [part],
      worst.map((rank) => ({
        name: `Rank ${rank.rank}`,
        times: [rank[key]],
        remark: duration(rank[key]),
      })),
    );
  return (
    worst[0]?.caused_ns > 0 &&
    card(
      "Who waited for whom",
      tableLink(run, "Ranks"),
      el(
        "div",
        "pair",
        bars(["kept others waiting", kindColour("mpi")], "caused_ns"),
        bars(["waited", "var(--faint)"], "waited_ns"),
      ),
    )
  );
}

/** @param {Run} run */
function teamsCard(run) {
  const region = run.report.openmp.regions.find(
    (each) => Number(each.threads) > 1 && Number(each.total_ns) > run.report.wall_ns / 50,
  );
  if (!region) return null;
  const work = /** @type {number[]} */ (region.thread_work_ns);
  const most = maxOf(work, (ns) => ns);
  const sorted = [...work.keys()].sort((a, b) => work[a] - work[b]);
  const extremes = new Set([...sorted.slice(0, TOP_ROWS / 2), ...sorted.slice(-TOP_ROWS / 2)]);
  const rows = work.flatMap((ns, i) =>
    extremes.has(i) ? { name: `Thread ${i}`, times: [ns, most - ns], remark: duration(ns) } : [],
  );
  const bars = stackedBars(
    [
      ["work", kindColour("openmp")],
      ["less than the busiest", "var(--line)"],
    ],
    rows,
  );
  return card(
    `Work of ${work.length} threads in ${region.name}`,
    tableLink(run, "OpenMP regions"),
    bars,
  );
}

/**
 * @param {Run} run
 * @returns {View}
 */
export function overview(run) {
  const cards = [
    causalCard(run),
    idleCard(run),
    stepsCard(run),
    ranksCard(run),
    teamsCard(run),
    functionsCard(run),
    ...spanCards(run),
    ...pathCards(run),
  ];
  const isEmpty = !cards.some(Boolean) && !run.report.findings.length && !run.parts.coverage;
  const content = el(
    "div",
    "sheet",
    el("div", "tiles", ...tiles(run), ...coverageTiles(run.parts.coverage)),
    findingsCard(run),
    isEmpty &&
      card(
        "Nothing to show",
        null,
        el(
          "p",
          "soft",
          `There are no samples or spans in ${run.outline.partial ? "this part of the run" : "this input"}.`,
        ),
      ),
    el("div", "cards", ...cards),
  );
  return { element: el("div", "scroller grows backdrop", content) };
}
