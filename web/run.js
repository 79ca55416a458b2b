// All that the tabs of a run's page share.
import { button, el, set } from "./dom.js";
import { baseName, duration } from "./format.js";
import { sumOf } from "./parts.js";
import { Stacks } from "./stacks.js";
import { nameCell, shareCell } from "./table.js";

/** @type {["cpu" | "gpu_by_stack" | "gpu_by_region" | "span_time", string][]} */
const METRICS = [
  ["cpu", "CPU time"],
  ["gpu_by_stack", "GPU time by launching stack"],
  ["gpu_by_region", "GPU time by region"],
  ["span_time", "Time in spans"],
];

export class Run {
  /**
   * @param {Parts} parts
   * @param {(tab: string, wish?: Wish) => void} go
   */
  constructor(parts, go) {
    this.parts = parts;
    this.report = parts.report;
    this.outline = parts.outline;
    this.go = go;
    this.metrics = METRICS.flatMap(([id, title]) => {
      const part = parts[id];
      return part
        ? new Stacks(id, id === "cpu" && this.report.sampling.wall ? "Wall time" : title, part)
        : [];
    });
    this.sources = new Map(parts.sources?.map((file) => [file.path, file]));
    /** @type {Interval | null} chosen on the timeline */
    this.range = null;
  }

  /** @param {string} id */
  metric(id) {
    return this.metrics.find((stacks) => stacks.id === id);
  }

  /** The metrics that have source lines. */
  get linedMetrics() {
    return this.metrics.filter((stacks) => stacks.part.files.length > 1);
  }

  /** @param {number} id */
  processTitle(id) {
    const { name, pid, rank } = this.outline.processes[id];
    return !id ? "Machine" : rank === null ? name || `Process ${pid}` : `Rank ${rank}`;
  }

  /** @param {number} id */
  trackName(id) {
    const { name, kind, number } = this.outline.tracks[id];
    return name || (kind === "thread" ? `Thread ${number}` : "Unnamed");
  }

  /**
   * @param {number} id
   * @returns with enough to tell it from any other
   */
  trackTitle(id) {
    const { kind, number, name, process } = this.outline.tracks[id];
    const owner = this.outline.processes.length > 2 ? `${this.processTitle(process)}: ` : "";
    return (
      owner +
      this.trackName(id) +
      (kind === "thread" && name && !name.includes(String(number)) ? ` (${number})` : "")
    );
  }

  /** @type {(file: string, line: number, metric?: string) => HTMLElement | null} */
  placeLink = (file, line, metric) => {
    if (!file) return null;
    const text = baseName(file) + (line ? `:${line}` : "");
    const isShown = this.linedMetrics.some((stacks) => stacks.part.files.includes(file));
    return set(
      isShown
        ? button("link", text, () => this.go("source", { file, line, metric }))
        : el("span", "", text),
      { title: file },
    );
  };

  /**
   * @param {Stacks} stacks
   * @param {import("./stacks.js").Hotspot[]} hotspots
   * @param {(name: string) => void} follow
   * @returns {import("./table.js").Column<import("./stacks.js").Hotspot>[]}
   */
  hotspotColumns(stacks, hotspots, follow) {
    const whole = sumOf(hotspots, (row) => row.self);
    const hasLines = stacks.part.files.length > 1;
    /** @type {import("./table.js").Column<import("./stacks.js").Hotspot>[]} */
    const columns = [
      { title: "Self", value: (row) => row.self, show: (row) => shareCell(row.self, whole) },
      { title: "Self time", value: (row) => row.self, show: (row) => duration(row.self) },
      {
        title: "Total",
        value: (row) => row.total,
        show: (row) => shareCell(row.total, whole, "var(--faint)"),
      },
      { title: "Total time", value: (row) => row.total, show: (row) => duration(row.total) },
      {
        title: stacks.id === "cpu" ? "Function" : "Name",
        style: "name",
        value: ({ label }) => label.name,
        show: ({ label }) => nameCell(label.name, label.kind, () => follow(label.name)),
      },
      { title: "Module", style: "text", value: ({ label }) => label.module },
      {
        title: "Hottest line",
        style: "text",
        value: (row) => baseName(row.file),
        show: (row) => this.placeLink(row.file, row.line, stacks.id),
      },
    ];
    return columns.slice(0, hasLines ? 7 : stacks.labels.some((label) => label.module) ? 6 : 5);
  }
}
