// The tab of causal curves: what speeding up each candidate would gain, with 95% intervals.
import { roundStep } from "./canvas.js";
import { card } from "./cards.js";
import { bar, button, dropdown, el, fill, searchBox, set, svg } from "./dom.js";
import { matcher, plural, shortName, signed } from "./format.js";
import { maxOf } from "./parts.js";
import { Run } from "./run.js";
import { nameCell } from "./table.js";

const MAX_CHARTS = 120;
const PLOT = { left: 42, right: 388, top: 8, bottom: 178 };

/** @type {Record<string, [string, string]>} a title and a colour */
const VERDICTS = {
  rises: ["worth speeding up", "var(--good)"],
  flat: ["no effect", "var(--soft)"],
  contention: ["falls: contention", "var(--hot)"],
  unsure: ["too little data", "var(--literal)"],
};

/** @param {number} value */
const effectText = (value) => signed(Math.round(10 * value) / 10, (size) => `${size.toFixed(1)}%`);

/** @param {CausalCurve} curve */
const seriesOf = (curve) =>
  `${curve.kind === "latency" ? "Latency" : "Throughput"} of ${shortName(curve.progress)}`;

/**
 * @param {CausalCurve} curve
 * @returns the point nearest to 50%
 */
export const headlineOf = (curve) =>
  curve.points
    .slice(1)
    .reduce(
      (best, point) =>
        !best.speedup || Math.abs(point.speedup - 50) < Math.abs(best.speedup - 50) ? point : best,
      curve.points[0],
    );

/**
 * @param {CausalCurve[]} curves
 * @returns one scale for them all, which wild guesses do not stretch
 */
function scaleOf(curves) {
  const sure = curves.filter((curve) => curve.verdict !== "unsure");
  const points = (sure.length ? sure : curves).flatMap((curve) => curve.points);
  const high = Math.min(
    100,
    Math.max(
      10,
      maxOf(points, (point) => Math.min(point.high, point.effect + 10)),
    ),
  );
  const low = Math.min(
    100,
    Math.max(
      1,
      maxOf(points, (point) => -Math.max(point.low, point.effect - 10)),
    ),
  );
  const step = roundStep((high + low) / 6);
  const widest = maxOf(curves, (curve) => maxOf(curve.points, (point) => point.speedup)) || 100;
  return {
    low: -Math.ceil((2 * low) / step) * (step / 2),
    high: Math.ceil(high / step) * step,
    step,
    widest,
  };
}

/**
 * @param {CausalCurve} curve
 * @param {ReturnType<typeof scaleOf>} scale
 */
function chart(curve, { low, high, step, widest }) {
  /** @param {number} speedup */
  const x = (speedup) => PLOT.left + ((PLOT.right - PLOT.left) * speedup) / widest;
  /** @param {number} effect */
  const y = (effect) =>
    PLOT.bottom -
    ((PLOT.bottom - PLOT.top) * (Math.max(low, Math.min(high, effect)) - low)) / (high - low);
  /** @param {"effect" | "low" | "high"} key */
  const trace = (key) => curve.points.map((point) => `${x(point.speedup)},${y(point[key])}`);
  const axes = [];
  for (let level = Math.ceil(low / step) * step; level <= high; level += step) {
    axes.push(
      svg("path", { class: level ? "grid" : "zero", d: `M${PLOT.left} ${y(level)}H${PLOT.right}` }),
    );
    axes.push(
      svg(
        "text",
        { x: PLOT.left - 7, y: y(level) + 3.5, "text-anchor": "end" },
        signed(level, (size) => `${size}%`),
      ),
    );
  }
  for (let speedup = 0; speedup <= widest; speedup += roundStep(widest / 6))
    axes.push(
      svg(
        "text",
        {
          x: x(speedup),
          y: PLOT.bottom + 15,
          "text-anchor": speedup === widest ? "end" : "middle",
        },
        `${speedup}%`,
      ),
    );
  const dots = curve.points.map((point) => {
    const text = `${point.speedup}% faster: ${effectText(point.effect)} (${effectText(point.low)} to ${effectText(point.high)}), from ${plural(point.experiments, "experiment")}`;
    const whisker = svg("path", {
      class: "whisker",
      d: `M${x(point.speedup)} ${y(point.low)}V${y(point.high)}`,
    });
    return svg(
      "g",
      {},
      whisker,
      svg("circle", { cx: x(point.speedup), cy: y(point.effect), r: 3.2 }),
      svg("title", {}, text),
    );
  });
  const share = curve.cpu_percent;
  return svg(
    "svg",
    {
      class: "curve",
      viewBox: "0 0 394 198",
      role: "img",
      "aria-label": `The curve of ${curve.name}`,
      color: VERDICTS[curve.verdict][1],
    },
    ...axes,
    share
      ? svg("path", {
          class: "guess",
          d: `M${x(0)} ${y(0)}L${x(Math.min(widest, (100 * high) / share))} ${y((share * widest) / 100)}`,
        })
      : null,
    svg("polygon", { points: [...trace("high"), ...trace("low").reverse()].join(" ") }),
    svg("polyline", { points: trace("effect").join(" ") }),
    ...dots,
  );
}

/**
 * @param {Run} run
 * @param {CausalCurve} curve
 * @param {ReturnType<typeof scaleOf>} scale
 */
function curveCard(run, curve, scale) {
  const point = headlineOf(curve);
  const [title, colour] = VERDICTS[curve.verdict];
  const verdict = el("span", "verdict", title);
  verdict.style.color = colour;
  return el(
    "section",
    "card",
    el("header", "", el("h2", "", nameCell(curve.name, "")), verdict),
    el(
      "div",
      "gain",
      el("b", "", effectText(point.effect)),
      el(
        "span",
        "soft",
        `± ${(point.high - point.effect).toFixed(1)}, if it were ${point.speedup}% faster`,
      ),
    ),
    chart(curve, scale),
    el(
      "footer",
      "soft",
      el(
        "span",
        "",
        curve.cpu_percent === null ? "" : `${curve.cpu_percent.toFixed(1)}% of CPU samples`,
      ),
      run.placeLink(curve.file, curve.line),
    ),
  );
}

/**
 * @param {Run} run
 * @returns {View}
 */
export function causalView(run) {
  const { causal, experiments } = run.report;
  const names = [...new Set(causal.map(seriesOf))];
  const series = dropdown(
    "Progress point",
    names.map((name, i) => [String(i), name]),
    () => update(),
  );
  const search = searchBox("Search candidates", () => update());
  const charts = el("div", "charts");
  const update = () => {
    const all = causal.filter((curve) => seriesOf(curve) === names[Number(series.value)]);
    const matches = matcher(search.value);
    const shown = all.filter((curve) => !matches || matches(curve.name));
    const scale = scaleOf(all);
    const rest =
      shown.length > MAX_CHARTS &&
      el("p", "soft", `A search finds the other ${shown.length - MAX_CHARTS}.`);
    fill(charts, ...shown.slice(0, MAX_CHARTS).map((curve) => curveCard(run, curve, scale)), rest);
  };
  series.hidden = false;
  update();
  const key = el(
    "p",
    "soft",
    "Across: how much faster the candidate was made. Up: how much faster the program became, with its 95% interval. ",
    causal.some((curve) => curve.cpu_percent) &&
      "The dashed line is what its share of CPU samples would suggest.",
  );
  const toolbar = el(
    "div",
    "toolbar",
    series,
    el("span", "soft", plural(experiments, "experiment")),
    el("span", "spacer"),
    search,
  );
  return {
    element: el(
      "div",
      "fills",
      toolbar,
      set(el("div", "scroller grows backdrop", el("div", "sheet", key, charts)), { tabindex: 0 }),
    ),
  };
}

/** @param {Run} run */
export function causalCard(run) {
  const { causal } = run.report;
  if (!causal.length) return null;
  const curves = causal.filter((curve) => seriesOf(curve) === seriesOf(causal[0])).slice(0, 8);
  const most = maxOf(curves, (curve) => Math.abs(headlineOf(curve).effect));
  const cells = curves.flatMap((curve) => {
    const { effect, speedup } = headlineOf(curve);
    const [title, colour] = VERDICTS[curve.verdict];
    return [
      nameCell(curve.name, ""),
      bar([Math.abs(effect) / most, colour, title]),
      el("span", "number", effectText(effect)),
      el("span", "number soft", `at ${speedup}%`),
    ];
  });
  return card(
    `What a speed-up would gain: ${seriesOf(causal[0])}`,
    button("link", "Curves", () => run.go("causal")),
    el("div", "ranking", ...cells),
  );
}
