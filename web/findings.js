// What to fix, with most at stake first.
import { card } from "./cards.js";
import { bar, button, el } from "./dom.js";
import { duration, percent, shortName } from "./format.js";
import { Run } from "./run.js";

/**
 * @param {Run} run
 * @param {Finding} finding
 */
function placeOf(run, { function: name, file, line }) {
  const stacks = run.metrics.find((each) => each.labels.some((label) => label.name === name));
  const isSpan = run.report.spans.some((span) => span.name === name);
  const follow = () =>
    isSpan
      ? run.go("timeline", { search: name })
      : run.go("flame", { metric: stacks?.id, search: name });
  const text = run.sources.get(file)?.text.split("\n")[line - 1]?.trim();
  return el(
    "div",
    "where",
    name !== "" &&
      (stacks || isSpan
        ? button("link", shortName(name), follow, name)
        : el("span", "", shortName(name))),
    run.placeLink(file, line),
    text ? el("code", "", text.replaceAll("\t", " ")) : null,
  );
}

/** @param {Run} run */
export function findingsCard(run) {
  const { findings, wall_ns: wall } = run.report;
  const items = findings.map((finding) => {
    const stake = el(
      "div",
      "stake",
      el("b", "", duration(finding.at_stake_ns)),
      bar([finding.at_stake_ns / wall, "var(--hot)"]),
      el("span", "soft", `${percent(finding.at_stake_ns, wall)} of the run`),
    );
    const story = el(
      "div",
      "",
      el("h3", "", finding.title),
      el("p", "", finding.evidence),
      placeOf(run, finding),
    );
    return el(
      "li",
      "",
      stake,
      story,
      el(
        "p",
        "advice",
        el("b", "", "What to try"),
        ...finding.advice
          .split(/`([^`]+)`/)
          .map((part, i) => (i % 2 ? el("code", "", part) : part)),
      ),
    );
  });
  return (
    items.length > 0 && card("Findings, by time at stake", null, el("ol", "findings", ...items))
  );
}
