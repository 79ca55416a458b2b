// What to fix, with most at stake first.
import { card } from "./cards.js";
import { bar, el } from "./dom.js";
import { duration, percent } from "./format.js";
import { Run } from "./run.js";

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
    return el(
      "li",
      "",
      stake,
      el("div", "", el("h3", "", finding.title), el("p", "", finding.evidence)),
    );
  });
  return (
    items.length > 0 && card("Findings, by time at stake", null, el("ol", "findings", ...items))
  );
}
