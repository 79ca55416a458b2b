// The page of `causeway diff`: a differential flame graph, and tables.
import { tile } from "./cards.js";
import { changeFill } from "./colours.js";
import { changeClass, changeShare, functionChanges, spanChanges } from "./diff_tables.js";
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
import { FlameNode } from "./flame_tree.js";
import { duration, matcher, plural, signed } from "./format.js";
import { sumOf } from "./parts.js";
import { SPAN_GROUPS } from "./run_tables.js";
import { Shell, banner } from "./shell.js";
import { nameCell } from "./table.js";
import { tablesView } from "./tables_view.js";

/** @type {[string, (change: Change) => number][]} With both sides, nothing that came or went is hidden. */
const WIDTHS = [
  ["Both sides", (change) => change.before_ns + change.after_ns],
  ["After", (change) => change.after_ns],
  ["Before", (change) => change.before_ns],
];

/** @param {Change} change */
const changeText = (change) =>
  `${duration(change.before_ns)} → ${duration(change.after_ns)} (${changeShare(change)}${change.verdict === "same" ? ", noise" : ""})`;

/**
 * @param {DiffNode[]} tree
 * @param {(change: Change) => number} widthOf
 * @returns the root; each other box has its place in the tree as its member
 */
function flameOfDiff(tree, widthOf) {
  /** @type {Map<FlameNode, FlameNode[]>} */
  const children = new Map();
  /** @type {(name: string, parent: FlameNode | null) => FlameNode} */
  const make = (name, parent) => {
    /** @type {FlameNode} */
    const node = new FlameNode(
      { name, kind: "", module: "" },
      parent,
      () => children.get(node) ?? [],
    );
    children.set(node, []);
    return node;
  };
  const path = [make("All", null)];
  tree.forEach(({ name, depth, total }, i) => {
    const node = (path[depth + 1] = make(name, path[depth]));
    node.total = widthOf(total);
    node.members.push(i);
    children.get(path[depth])?.push(node);
  });
  path[0].total = sumOf(path[0].children, (node) => node.total);
  return path[0];
}

/**
 * The change of a tree's root, whose children vary independently.
 * @param {DiffNode[]} tree
 * @returns {Change}
 */
function changeOfAll(tree) {
  const tops = tree.filter((node) => !node.depth).map((node) => node.total);
  const before_ns = sumOf(tops, (top) => top.before_ns);
  const after_ns = sumOf(tops, (top) => top.after_ns);
  const noise_ns = Math.sqrt(sumOf(tops, (top) => top.noise_ns ** 2));
  const change_ns = after_ns - before_ns;
  const isChanged = Math.abs(change_ns) > noise_ns && tops.some((top) => top.verdict !== "same");
  return {
    before_ns,
    after_ns,
    change_ns,
    noise_ns,
    percent: before_ns ? (100 * change_ns) / before_ns : null,
    verdict: isChanged ? (change_ns > 0 ? "slower" : "faster") : "same",
  };
}

/** @param {DiffPart} diff */
function totalTiles(diff) {
  /** @type {[string, Change | null][]} */
  const totals = [
    ["Elapsed", diff.wall],
    ["CPU time", diff.cpu],
    ["GPU time", diff.gpu],
  ];
  /** @type {(title: string, runs: DiffPart["before"]) => HTMLElement} */
  const side = (title, runs) =>
    set(tile(title, plural(runs.length, "run"), runs.map((run) => run.path).join(", ")), {
      title: runs[0].command,
    });
  const tiles = totals.map(([title, change]) => {
    const remark =
      change &&
      `${duration(change.before_ns)} → ${duration(change.after_ns)}, ${change.verdict.replace("same", "within noise")}`;
    return change && tile(title, changeShare(change), remark ?? "", `toned-${changeClass(change)}`);
  });
  return el("div", "tiles flush", ...tiles, side("Before", diff.before), side("After", diff.after));
}

/**
 * @param {DiffPart} diff
 * @param {string} noise
 * @returns {View}
 */
function changesView(diff, noise) {
  /** @type {[string, string][]} */
  const all = [
    ["call_tree", "Sampled time"],
    ["span_tree", "Time in spans"],
  ];
  const metric = dropdown(
    "What to weigh",
    all.filter(([key]) => diff[key === "call_tree" ? key : "span_tree"].length),
    () => update(),
  );
  const search = searchBox("Search names", () => find());
  const selection = set(el("div", "selection"), { role: "status" });
  const listing = el("div", "listing scroller");
  let [tree, width] = [diff.call_tree, 0];
  let table = functionChanges([]).make();

  /**
   * @param {FlameNode} node
   * @returns {DiffNode | undefined}
   */
  const changesOf = (node) => tree[node.members[0]];
  /** @param {FlameNode} node */
  const totalOf = (node) => changesOf(node)?.total ?? changeOfAll(tree);
  const graph = new FlameGraph({
    fill(node) {
      const total = totalOf(node);
      return changeFill(
        total.verdict !== "same"
          ? total.change_ns / Math.max(total.before_ns, total.after_ns, 1)
          : 0,
      );
    },
    remark(node) {
      const total = totalOf(node);
      return total.verdict !== "same"
        ? `${signed(total.change_ns, duration)} (${changeShare(total)})`
        : "";
    },
    describe(node) {
      const changes = changesOf(node);
      return [
        el("b", "", node.label.name),
        changes
          ? facts(["Total", changeText(changes.total)], ["Self", changeText(changes.self)])
          : facts(["Total", changeText(totalOf(node))]),
      ];
    },
    selected(node) {
      const changes = changesOf(node);
      const parts = changes
        ? [`total ${changeText(changes.total)}`, `self ${changeText(changes.self)}`]
        : [];
      const zoomOut =
        Boolean(graph.focus?.depth) && button("link", "Zoom out", () => graph.zoom(node.path[0]));
      fill(
        selection,
        changes
          ? el("b", "", nameCell(node.label.name, ""))
          : set(el("span", "soft", noise), { title: noise }),
        ...parts.map((part) => el("span", "", part)),
        zoomOut,
      );
    },
  });

  /** @param {string} [name] from the table, which then stays as it is */
  const find = (name) => {
    search.value = name ?? search.value;
    graph.highlight(matcher(search.value));
    if (name === undefined) table.filter(matcher(search.value));
  };
  const update = () => {
    const areCalls = metric.value === "call_tree";
    tree = areCalls ? diff.call_tree : diff.span_tree;
    table = (
      areCalls ? functionChanges(diff.functions, find) : spanChanges("Spans", diff.spans, find)
    ).make();
    fill(listing, table.element);
    graph.zoom(flameOfDiff(tree, WIDTHS[width][1]));
    find();
  };
  const widths = choices(
    "segments",
    WIDTHS.map(([title]) => title),
    (index) => {
      width = index;
      update();
    },
  );
  update();

  /** @type {[string, string][]} */
  const keys = [
    ["hsl(4 80% 64%)", "slower"],
    ["hsl(212 80% 64%)", "faster"],
    ["var(--faint)", "within noise"],
  ];
  const legend = el(
    "span",
    "legend",
    ...keys.map(([colour, title]) => el("span", "", swatch(colour), title)),
  );
  const toolbar = el(
    "div",
    "toolbar",
    metric,
    el("span", "soft", "Widths"),
    widths.element,
    el("span", "spacer"),
    search,
  );
  const flame = metric.options.length
    ? [toolbar, graph.element, el("div", "toolbar status", selection, legend)]
    : [];
  return {
    element: el("div", "fills", totalTiles(diff), ...flame, listing),
    show: () => takeKeys(graph.element),
  };
}

/**
 * @param {DiffPart} diff
 * @param {DiffSentences} sentences
 * @param {Shell} shell
 */
export function openDiff(diff, sentences, shell) {
  const listings = [
    functionChanges(diff.functions),
    ...SPAN_GROUPS.map(([title, has]) =>
      spanChanges(
        title,
        diff.spans.filter((span) => has(span.category)),
      ),
    ),
  ].filter((listing) => listing.count);
  const problems = [
    ...diff.problems,
    ...(sentences.rows_cut ? ["The tables lack their smallest rows; --json has them all"] : []),
  ];
  const tabs = [
    { id: "changes", title: "Changes", make: () => changesView(diff, sentences.noise) },
  ];
  shell.open({
    title: `${diff.before[0].path} → ${diff.after[0].path}`,
    remarks: [],
    banners: [
      problems.length > 0 &&
        banner(
          diff.complete ? plural(problems.length, "warning") : "An input is incomplete",
          problems,
          !diff.complete,
        ),
      sentences.gates.length > 0 &&
        banner(
          diff.failed ? "A limit was exceeded" : "Within the limits",
          sentences.gates,
          diff.failed,
        ),
    ],
    tabs: listings.length
      ? [...tabs, { id: "tables", title: "Tables", make: () => tablesView(listings) }]
      : tabs,
  });
}
