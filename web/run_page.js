// Which tabs a run's page has: only those with data.
import { causalView } from "./causal_view.js";
import { coverageView } from "./coverage_view.js";
import { FlameView } from "./flame_view.js";
import { instant, number, plural } from "./format.js";
import { overview } from "./overview.js";
import { Run } from "./run.js";
import { tablesOfRun } from "./run_tables.js";
import { Shell, banner } from "./shell.js";
import { sourceView } from "./source_view.js";
import { tablesView } from "./tables_view.js";
import { TimelineView } from "./timeline_view.js";

/** @param {Report} report */
function problemBanner({ complete, problems, dropped_events: dropped }) {
  if (complete)
    return problems.length > 0 && banner(plural(problems.length, "problem"), problems, false);
  return banner(
    `This profile is incomplete${dropped ? `: ${number(dropped)} events were dropped` : ""}`,
    problems,
    true,
  );
}

/** @param {Outline} outline */
function partRemark({ partial, region, from_ns: from, to_ns: to }) {
  const step = (to - from) / 100;
  return partial
    ? `a part: ${region && `${region}, `}${instant(from, step, to)} to ${instant(to, step)}`
    : "";
}

/**
 * @param {Parts} parts
 * @param {Shell} shell
 */
export function openRun(parts, shell) {
  const run = new Run(parts, shell.go);
  const { report, outline } = run;
  const hasEvents =
    parts.spans.rows.length > 0 || parts.counters.track.length > 0 || Boolean(parts.cpu);
  const hasTables =
    report.causal.length +
      report.processes.length +
      report.spans.length +
      report.counters.length +
      report.samples.count >
    0;
  const { coverage } = parts;
  /** @type {(Tab | false | undefined)[]} */
  const tabs = [
    { id: "overview", title: "Overview", make: () => overview(run) },
    hasEvents && { id: "timeline", title: "Timeline", make: () => new TimelineView(run) },
    run.metrics.length > 0 && { id: "flame", title: "Flame graph", make: () => new FlameView(run) },
    hasTables && { id: "tables", title: "Tables", make: () => tablesView(tablesOfRun(run)) },
    run.linedMetrics.length > 0 && { id: "source", title: "Source", make: () => sourceView(run) },
    report.causal.length > 0 && { id: "causal", title: "Causal", make: () => causalView(run) },
    coverage && { id: "coverage", title: "Coverage", make: () => coverageView(run, coverage) },
  ];
  const began = outline.began_ms
    ? new Date(outline.began_ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
    : "";
  shell.open({
    title: report.command || outline.input,
    remarks: outline.partial ? [partRemark(outline)] : [outline.host, began],
    banners: [problemBanner(report)],
    tabs: tabs.flatMap((tab) => tab || []),
  });
}
