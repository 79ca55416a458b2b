// Which tables a run has, and their columns.
import { headlineOf } from "./causal_view.js";
import { kindTitle } from "./colours.js";
import { set, el } from "./dom.js";
import { baseName, bytes, duration, number, quantity } from "./format.js";
import { sumOf } from "./parts.js";
import { Run } from "./run.js";
import { nameCell, shareCell } from "./table.js";
import { listingOf } from "./tables_view.js";

/** @typedef {import("./table.js").Column<Fields>} FieldColumn */

/** @type {[string, (category: string) => boolean][]} */
export const SPAN_GROUPS = [
  ["Kernels", (category) => category === "kernel"],
  ["Copies and memsets", (category) => category === "copy" || category === "memset"],
  ["GPU calls", (category) => category === "gpu-api"],
  ["Regions and calls", (category) => !["kernel", "copy", "memset", "gpu-api"].includes(category)],
];

/**
 * Columns from "key:Title" pairs. A key's ending tells its unit, and the first row its type.
 * @param {string} title
 * @param {Fields[]} rows
 * @param {string} pairs
 * @param {FieldColumn[]} more
 */
function fieldTable(title, rows, pairs, ...more) {
  const columns = pairs.split(", ").map((pair) => {
    const [key, heading] = pair.split(":");
    /** @param {Fields} row */
    const text = (row) => String(row[key] ?? "");
    /** @type {(value: number) => string} */
    const format = key.endsWith("_ns")
      ? duration
      : key.endsWith("bytes")
        ? bytes
        : key === "pid"
          ? String
          : number;
    /** @type {FieldColumn} */
    const column = {
      title: heading,
      value: (row) => Number(row[key] ?? -1),
      show: (row) => text(row) && format(Number(row[key])),
    };
    if (typeof rows[0]?.[key] !== "string") return column;
    const style = /** @type {FieldColumn["style"]} */ (
      ["name", "command", "call", "text"].includes(key) ? "name" : "text"
    );
    return {
      title: heading,
      style,
      value: text,
      show: (/** @type {Fields} */ row) => set(el("span", "", text(row)), { title: text(row) }),
    };
  });
  return listingOf(title, rows, [...columns, ...more]);
}

/**
 * @param {Run} run
 * @param {string} title
 * @param {SpanTotal[]} spans
 */
function spanTable(run, title, spans) {
  const whole = sumOf(spans, (span) => span.self_ns);
  /** @type {(title: string, key: keyof SpanTotal & `${string}_ns`) => import("./table.js").Column<SpanTotal>} */
  const time = (heading, key) => ({
    title: heading,
    value: (span) => span[key],
    show: (span) => duration(span[key]),
  });
  /** @type {(import("./table.js").Column<SpanTotal> | false)[]} */
  const columns = [
    time("Total", "total_ns"),
    spans.some((span) => span.self_ns !== span.total_ns) && time("Self", "self_ns"),
    {
      title: "Share",
      value: (span) => span.self_ns,
      show: (span) => shareCell(span.self_ns, whole),
    },
    { title: "Count", value: (span) => span.count },
    {
      title: "Name",
      style: "name",
      value: (span) => span.name,
      show: (span) =>
        nameCell(span.name, span.category, () => run.go("timeline", { search: span.name })),
    },
    spans.some((span) => span.category !== spans[0].category) && {
      title: "Kind",
      style: "text",
      value: (span) => kindTitle(span.category),
    },
    time("Mean", "mean_ns"),
    time("Min", "min_ns"),
    time("Median", "p50_ns"),
    time("p99", "p99_ns"),
    time("Max", "max_ns"),
    spans.some((span) => span.bytes) && {
      title: "Bytes",
      value: (span) => span.bytes ?? 0,
      show: (span) => bytes(span.bytes ?? 0),
    },
    spans.some((span) => span.grid) && {
      title: "Grid, block",
      style: "text",
      value: ({ grid, block }) =>
        grid && block
          ? [grid, block].map((size) => size.join("×").replace(/(×1)+$/, "")).join(", ")
          : "",
    },
  ];
  const { span_names: all } = run.outline;
  const note =
    all > run.report.spans.length
      ? `Of ${number(all)} names, the page has the ${number(run.report.spans.length)} with most time.`
      : "";
  return listingOf(
    title,
    spans,
    columns.flatMap((column) => column || []),
    note,
  );
}

/** @param {Run} run */
function functionTables(run) {
  const cpu = run.metric("cpu");
  if (!cpu) return [];
  const functions = cpu.hotspots(cpu.weights());
  const lines = cpu
    .ranked(cpu.costs(cpu.weights(), (node) => cpu.part.nodes.place[node]))
    .filter((row) => row.line);
  const columns = run.hotspotColumns(cpu, functions, (search) =>
    run.go("flame", { metric: "cpu", search }),
  );
  const note = cpu.part.pruned
    ? "The lightest stacks count as [rare callees], not as their functions."
    : "";
  const lineColumns = columns.map((column) =>
    column.title === "Hottest line" ? { ...column, title: "Line" } : column,
  );
  return [
    listingOf("Functions", functions, columns, note),
    listingOf("Lines", lines, lineColumns, note),
  ];
}

/** @param {Run} run */
export function tablesOfRun(run) {
  const { report } = run;
  /** @type {(placeOf: (row: Fields) => Fields | undefined) => FieldColumn} */
  const place = (placeOf) => ({
    title: "Where",
    style: "text",
    value: (row) => baseName(String(placeOf(row)?.file ?? "")),
    show: (row) => run.placeLink(String(placeOf(row)?.file ?? ""), Number(placeOf(row)?.line)),
  });
  /** @type {(key: string, title: string) => FieldColumn} */
  const reading = (key, title) => ({
    title,
    value: (row) => Number(row[key]),
    show: (row) => quantity(Number(row[key]), String(row.unit)),
  });
  const spread =
    "name:Name, mean_ns:Mean, min_ns:Least, min_rank:On rank, max_ns:Most, max_rank:On rank";
  const stepParts =
    "data_ns:Data, forward_ns:Forward, backward_ns:Backward, optimizer_ns:Optimiser, gil_wait_ns:GIL wait";
  const gains = report.causal.map((curve) => ({ ...curve, ...headlineOf(curve) }));
  return [
    fieldTable(
      "Causal gains",
      gains,
      "effect:Gain %, low:Low, high:High, speedup:If faster by %, " +
        "name:Candidate, verdict:Verdict, progress:Progress point, cpu_percent:CPU %",
    ),
    ...functionTables(run),
    ...SPAN_GROUPS.map(([title, has]) =>
      spanTable(
        run,
        title,
        report.spans.filter((span) => has(span.category)),
      ),
    ),
    fieldTable(
      "Traced calls",
      report.function_tracing.functions ?? [],
      "calls:Calls, timed:Timed, name:Function, distortion_ns:Added by tracing",
    ),
    fieldTable(
      "Training steps",
      report.steps,
      `step:Step, pid:Process, total_ns:Time, ${stepParts}, gpu_ns:GPU work, gpu_operations:GPU operations`,
    ),
    fieldTable(
      "Ranks",
      report.mpi.ranks,
      "rank:Rank, mpi_ns:In MPI, waited_ns:Waited, caused_ns:Kept others waiting",
    ),
    fieldTable(
      "MPI waits",
      report.mpi.waits,
      "lost_ns:Lost, count:Count, call:Call, kind:Cause, region:Region",
      place((row) => row),
    ),
    fieldTable("Spans across ranks", report.across_ranks.spans, spread),
    fieldTable("Functions across ranks", report.across_ranks.functions, spread),
    fieldTable(
      "OpenMP regions",
      report.openmp.regions,
      "total_ns:Time, count:Count, threads:Threads, name:Region, work_ns:Work, wait_ns:Waiting, imbalance_ns:Imbalance",
      place((row) => row),
    ),
    fieldTable(
      "OpenMP offload",
      report.openmp.offload,
      "host_ns:On the host, device_ns:On the device, count:Count, name:Name, bytes:Bytes",
    ),
    fieldTable(
      "Locks",
      report.locks,
      "wait_ns:Waited, waits:Waits, max_ns:Longest, kind:Kind, pid:Process",
      place((row) => /** @type {Fields[]} */ (row.sites)[0]),
    ),
    ...report.events.flatMap(({ name, functions, regions }) => [
      fieldTable(
        `${name}, by function`,
        functions,
        "self:Self, total:Total, name:Function, module:Module",
      ),
      fieldTable(`${name}, by region`, regions, "total:Total, name:Region"),
    ]),
    fieldTable(
      "Points",
      report.points,
      "name:Name, progress:Progress, marks:Marks, begins:Begun, ends:Ended, mean_latency_ns:Mean latency",
    ),
    fieldTable(
      "Counters",
      report.counters,
      "name:Name, pid:Process, count:Values",
      reading("min", "Min"),
      reading("max", "Max"),
      reading("last", "Last"),
    ),
    fieldTable(
      "Processes",
      report.processes,
      "pid:Process, rank:Rank, command:Command, threads:Threads, cpu_ns:CPU time, exit_status:Exit status",
    ),
    fieldTable(
      "GPUs",
      report.gpu.devices,
      "number:GPU, rank:Rank, name:Name, architecture:Architecture, memory_bytes:Memory, operations:Operations, total_ns:Time",
    ),
    fieldTable("Facts", report.facts, "pid:Process, key:Key, text:Value"),
  ].filter((listing) => listing.count);
}
