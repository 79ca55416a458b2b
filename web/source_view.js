// The tab of source lines and their cost.
import { dropdown, el } from "./dom.js";
import { FileBrowser } from "./file_browser.js";
import { duration, percent } from "./format.js";
import { maxOf } from "./parts.js";
import { Run } from "./run.js";
import { Stacks } from "./stacks.js";

/**
 * A launch's line owns its GPU work, which is a node below it.
 * @param {Stacks} stacks
 */
function lineWeights(stacks) {
  const weights = Float64Array.from(stacks.weights());
  for (let node = weights.length - 1; stacks.id !== "cpu" && node > 0; node--) {
    if (stacks.placeOf(node).file) continue;
    weights[stacks.parents[node]] += weights[node];
    weights[node] = 0;
  }
  return weights;
}

/**
 * @param {Stacks} stacks
 * @returns {import("./file_browser.js").FileEntry[]}
 */
function filesOf(stacks) {
  const weights = lineWeights(stacks);
  const whole = stacks.totals(weights)[0];
  const { nodes, places, files } = stacks.part;
  /** @param {number} node */
  const fileOf = (node) => places.file[nodes.place[node]];

  /** @param {number} file */
  const linesOf = (file) => {
    const costs = stacks.costs(weights, (node) =>
      fileOf(node) === file ? places.line[nodes.place[node]] : -1,
    );
    costs.delete(-1);
    const [mostSelf, mostTotal] = [
      maxOf(costs.values(), (cost) => cost.self),
      maxOf(costs.values(), (cost) => cost.total),
    ];
    /** @type {Map<number, import("./code.js").LineMark>} */
    const marks = new Map();
    for (const [line, { self, total, node }] of costs) {
      marks.set(line, {
        cells: [
          el("span", "soft", percent(total, whole)),
          self > 0 && percent(self, whole),
          self > 0 && duration(self),
        ],
        tint: self
          ? `hsl(20 95% 55% / ${0.07 + (0.33 * self) / mostSelf})`
          : `hsl(215 80% 60% / ${0.04 + (0.1 * total) / mostTotal})`,
        fallback: `in ${stacks.placeOf(node).label.name}`,
      });
    }
    const first = [...costs].find(([, cost]) =>
      mostSelf ? cost.self === mostSelf : cost.total === mostTotal,
    );
    return { marks, first: first?.[0] ?? 0 };
  };

  return [...stacks.costs(weights, fileOf)]
    .filter(([file]) => file)
    .sort(([, a], [, b]) => b.self - a.self || b.total - a.total)
    .map(([file, cost]) => ({
      path: files[file],
      share: cost.self / whole,
      lines: () => linesOf(file),
    }));
}

/**
 * @param {Run} run
 * @returns {View}
 */
export function sourceView(run) {
  const metrics = run.linedMetrics;
  const metric = dropdown(
    "What to weigh",
    metrics.map((stacks) => [stacks.id, stacks.title]),
    () => update({}),
  );
  const browser = new FileBrowser(
    run.sources,
    ["Total", "Self", "Self time"],
    "hsl(20 90% 58%)",
    metric,
  );
  let isDrawn = false;

  /** @param {Wish} wish */
  const update = ({ file, line }) => {
    browser.showFiles(filesOf(run.metric(metric.value) ?? metrics[0]), file, line);
    isDrawn = true;
  };
  return {
    element: browser.element,
    show(wish) {
      const holders = metrics.filter((stacks) => stacks.part.files.includes(wish.file ?? ""));
      if (wish.file && holders.length)
        metric.value = (holders.find((stacks) => stacks.id === wish.metric) ?? holders[0]).id;
      if (wish.file || !isDrawn) update(wish);
    },
  };
}
