// The tab of coverage: how often each line and each function ran.
import { tile } from "./cards.js";
import { button, choices, el, searchBox } from "./dom.js";
import { FileBrowser } from "./file_browser.js";
import { baseName, matcher, number, percent } from "./format.js";
import { Run } from "./run.js";
import { Table, nameCell, shareCell } from "./table.js";

/**
 * @param {CoveragePart} coverage
 * @returns {import("./file_browser.js").FileEntry[]}
 */
function coveredFiles(coverage) {
  return coverage.files.map(({ path, line, count }) => {
    const lines = () => {
      const starts = coverage.functions.filter((each) => each.file === path);
      const names = new Map(starts.map((each) => [each.line, each.name]));
      /** @type {Map<number, import("./code.js").LineMark>} */
      const marks = new Map();
      line.forEach((at, i) => {
        const tint = count[i] ? "hsl(145 60% 45% / 0.13)" : "hsl(4 85% 58% / 0.22)";
        marks.set(at, {
          cells: [count[i] ? number(count[i]) : "never"],
          tint,
          fallback: names.get(at) ?? "",
        });
      });
      return { marks, first: line[count.indexOf(0)] ?? line[0] };
    };
    return { path, share: count.filter(Boolean).length / count.length, lines };
  });
}

/**
 * @param {CoveragePart} coverage
 * @param {(file: string, line: number) => void} open
 */
function functionTable(coverage, open) {
  const rows = [
    ...coverage.functions,
    ...coverage.uncounted.map((each) => ({ ...each, count: -1 })),
  ];
  /** @type {(import("./table.js").Column<CoveredFunction> | false)[]} */
  const columns = [
    {
      title: "Calls",
      value: (row) => row.count,
      show: ({ count }) =>
        count > 0 ? number(count) : count ? "unknown" : el("span", "worse", "never"),
    },
    coverage.has_blocks && {
      title: "Blocks run",
      value: (row) => row.blocks_run / (row.blocks || 1),
      show: (row) => row.blocks > 0 && shareCell(row.blocks_run, row.blocks, "var(--good)"),
    },
    {
      title: "Function",
      style: "name",
      value: (row) => row.name,
      show: (row) => nameCell(row.name, ""),
    },
    rows.some((row) => row.reason) && {
      title: "Not counted since",
      style: "text",
      value: (row) => row.reason,
    },
    { title: "Module", style: "text", value: (row) => row.module },
    {
      title: "Where",
      style: "text",
      value: (row) => baseName(row.file),
      show: ({ file, line }) =>
        file !== "" && button("link", `${baseName(file)}:${line}`, () => open(file, line), file),
    },
  ];
  return new Table(
    columns.flatMap((column) => column || []),
    rows.sort((a, b) => b.count - a.count),
  );
}

/** @param {CoveragePart} coverage */
function sharesOf({ shares, has_blocks: hasBlocks }) {
  const all = [
    ["Functions", shares.functions],
    ...(hasBlocks
      ? [
          ["Blocks", shares.entries],
          ["Lines", shares.lines],
        ]
      : []),
  ];
  return /** @type {[string, CoveredShare][]} */ (all).filter(([, share]) => share.all);
}

/** @param {CoveragePart | undefined} coverage */
export const coverageTiles = (coverage) =>
  (coverage ? sharesOf(coverage) : []).map(([title, { covered, all }]) =>
    tile(`${title} covered`, percent(covered, all), `${number(covered)} of ${number(all)}`),
  );

/**
 * @param {Run} run
 * @param {CoveragePart} coverage
 * @returns {View}
 */
export function coverageView(run, coverage) {
  const files = coveredFiles(coverage);
  const browser = new FileBrowser(run.sources, ["Count"], "var(--good)");
  const table = functionTable(coverage, (file, line) => {
    switcher.choose(0);
    browser.showFiles(files, file, line);
  });
  const listing = el("div", "scroller grows", table.element);
  const search = searchBox("Filter functions", () => table.filter(matcher(search.value)));
  const switcher = choices("segments", ["Lines", "Functions"], (index) => {
    browser.element.hidden = index > 0;
    listing.hidden = search.hidden = !index;
  });
  browser.showFiles(files);
  switcher.choose(files.length && coverage.has_blocks ? 0 : 1);
  switcher.element.hidden = !files.length;
  const shares = sharesOf(coverage).map(([title, { covered, all }]) =>
    el(
      "span",
      "",
      `${title} `,
      el("b", "", percent(covered, all)),
      el("span", "soft", ` ${number(covered)} of ${number(all)}`),
    ),
  );
  const isCut = coverage.functions.length < coverage.shares.functions.all;
  const note = el(
    "div",
    "note",
    isCut &&
      `The page lists ${number(coverage.functions.length)} of the functions; \`causeway coverage\` has them all.`,
  );
  return {
    element: el(
      "div",
      "fills",
      el("div", "toolbar", switcher.element, ...shares, el("span", "spacer"), search),
      note,
      browser.element,
      listing,
    ),
  };
}
