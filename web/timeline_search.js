// Finds spans on the timeline by name.
import { fill } from "./dom.js";
import { matcher, plural } from "./format.js";
import { entryOf, firstAbove } from "./parts.js";
import { labelOfBox, timeOfBox } from "./timeline_rows.js";
import { TimelineView } from "./timeline_view.js";

/**
 * The rows that a search looks through.
 * @param {TimelineView} timeline
 */
function searchedRows(timeline) {
  return [
    ...timeline.model.rows.filter((row) => row.kind !== "path"),
    ...[...timeline.model.stackRows.values()].flat(),
  ];
}

/**
 * @param {TimelineView} timeline
 */
export function markMatches(timeline) {
  const matchesName = matcher(timeline.search.value);
  /** @type {Map<Label, boolean>} */
  const known = new Map();
  const matches = (timeline.matches =
    matchesName && ((label) => entryOf(known, label, () => matchesName(label.name))));
  let count = 0;
  for (const row of matches ? searchedRows(timeline) : [])
    row.names.forEach(
      (name, i) => (count += matches?.(row.labels[name]) ? (row.counts[i] ?? 1) : 0),
    );
  const about = timeline.run.parts.spans.cell_ns ? "About " : "";
  fill(timeline.found, matches && (count ? about + plural(count, "match", "matches") : "No match"));
  timeline.repaint();
}

/**
 * @param {TimelineView} timeline
 * @param {1 | -1} way
 */
export function nextMatch(timeline, way) {
  const { matches, selection } = timeline;
  if (!matches) return;
  /** @param {number} time */
  const after = (time) => {
    const boxes = searchedRows(timeline).flatMap((row) => {
      let index = way > 0 ? firstAbove(row.starts, time) : firstAbove(row.starts, time - 0.5) - 1;
      while (index >= 0 && index < row.names.length && !matches(row.labels[row.names[index]]))
        index += way;
      return index >= 0 && index < row.names.length ? [{ row, index }] : [];
    });
    return boxes.sort((a, b) => way * (timeOfBox(a).from - timeOfBox(b).from))[0];
  };
  const start =
    selection && matches(labelOfBox(selection))
      ? timeOfBox(selection).from
      : way > 0
        ? timeline.view.from - 1
        : timeline.view.to;
  const box = after(start) ?? after(-way * Infinity);
  if (!box) return;
  const { from, to } = timeOfBox(box);
  if (to > from && to - from < timeline.length / 200)
    timeline.setView({ from: from - 10 * (to - from), to: to + 10 * (to - from) });
  timeline.goTo(box);
}
