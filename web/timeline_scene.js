// Puts the timeline's picture together: titles, tracks, the critical path, arrows and the selection.
import { themed } from "./colours.js";
import { button, el, fill, set } from "./dom.js";
import { entryOf, firstAbove } from "./parts.js";
import { Painter } from "./timeline_paint.js";
import { timeOfBox } from "./timeline_rows.js";
import { TimelineView } from "./timeline_view.js";

const MAX_STRONG_ARROWS = 200;

/**
 * @param {TimelineView} timeline
 * @param {import("./timeline_model.js").Lane} lane
 */
function titleOf(timeline, lane) {
  const element = entryOf(timeline.titleElements, lane, () => {
    const toggle = () => {
      lane.isOpen = !lane.isOpen;
      timeline.model.layOut();
      timeline.repaint();
    };
    const classes = lane.members ? "title heading" : "title";
    return set(lane.members || lane.canOpen ? button(classes, null, toggle) : el("div", classes), {
      title: lane.title,
    });
  });
  const state = `${lane.y} ${lane.height} ${lane.isOpen}`;
  if (element.dataset.state === state) return element;
  element.dataset.state = state;
  element.style.top = `${lane.y}px`;
  element.style.height = `${lane.height}px`;
  fill(
    element,
    el("span", "", lane.title),
    el("small", "", lane.remark),
    el("small", "hidden-rows", timeline.model.hiddenIn(lane)),
  );
  return element.tagName === "BUTTON" ? set(element, { "aria-expanded": lane.isOpen }) : element;
}

/**
 * Keeps those that stay, since one may have the focus.
 * @param {TimelineView} timeline
 * @param {HTMLElement[]} titles
 */
function showTitles(timeline, titles) {
  for (const old of [...timeline.titles.children])
    if (!titles.some((title) => title === old)) old.remove();
  titles.forEach((title, i) => {
    if (timeline.titles.children[i] !== title)
      timeline.titles.insertBefore(title, timeline.titles.children[i] ?? null);
  });
}

/**
 * @param {TimelineView} timeline
 * @param {Painter} painter
 * @param {number} height
 */
export function paintTracks(timeline, painter, height) {
  const top = timeline.scroller.scrollTop;
  /** @param {{y: number, height: number}} part */
  const isInView = (part) => part.y + part.height > top && part.y < top + height;
  const lanes = timeline.model.lanes.filter(isInView);
  timeline.extent.style.height = `${timeline.model.height}px`;
  // The axes must be as wide as the tracks, whatever a scroll bar takes.
  timeline.axes.style.paddingRight = `${timeline.scroller.offsetWidth - timeline.scroller.clientWidth}px`;
  showTitles(
    timeline,
    lanes.map((lane) => titleOf(timeline, lane)),
  );
  for (const { x } of painter.ticks) painter.rectangle(themed("grid"), x, 0, 1, height);
  for (const lane of lanes) {
    if (lane.members)
      painter.rectangle(themed("panel"), 0, lane.y - top, painter.width, lane.height);
    painter.rectangle(themed("line"), 0, lane.y + lane.height - top - 1, painter.width, 1);
    for (const strip of lane.strips.filter(isInView)) painter.strip(strip, top);
  }
  if (timeline.shows.path) paintPath(timeline, painter, top);
  paintArrows(timeline, painter, top);
  paintRange(timeline, painter, height);
  const strip = timeline.selection && timeline.model.strips.get(timeline.selection.row);
  if (!timeline.selection || !strip) return;
  const { x, width } = painter.extent(timeOfBox(timeline.selection));
  painter.context.strokeStyle = themed("text");
  painter.context.lineWidth = 2;
  painter.context.strokeRect(x, strip.y - top, width, strip.height - 1);
}

/**
 * A line above each track while the critical path is on it.
 * @param {TimelineView} timeline
 * @param {Painter} painter
 * @param {number} top
 */
function paintPath(timeline, painter, top) {
  const { path, lanesByTrack } = timeline.model;
  if (!path) return;
  for (let [index, end] = path.within(timeline.view); index < end; ) {
    const lane = lanesByTrack.get(path.names[index]);
    const { x, width } = painter.extent(timeOfBox({ row: path, index }));
    if (lane) painter.rectangle(themed("hot"), x, lane.y - top + 0.5, width, 2.5);
    index = Math.max(
      index + 1,
      firstAbove(path.ends, timeline.view.from + (x + 0.5) / painter.scale, index),
    );
  }
}

/**
 * @param {TimelineView} timeline
 * @param {Painter} painter
 * @param {number} top
 */
function paintArrows(timeline, painter, top) {
  const inView =
    timeline.shows.arrows && timeline.links.exist ? timeline.links.arrowsIn(timeline.view) : [];
  const own = timeline.arrows.length <= MAX_STRONG_ARROWS ? timeline.arrows : [];
  fill(timeline.arrowHint, !inView && "zoom in, or select a span, to see them");
  for (const arrow of [...(inView ?? []), ...own]) {
    const [tail, head] = [
      timeline.model.stripOf(arrow.tail.row),
      timeline.model.stripOf(arrow.head.row),
    ];
    if (!tail || !head) continue;
    const isDown = head.y >= tail.y;
    painter.arrow(
      arrow,
      tail.y - top + (isDown ? tail.height - 1 : 0),
      head.y - top + (isDown ? 0 : head.height - 1),
      own.includes(arrow),
    );
  }
}

/**
 * @param {TimelineView} timeline
 * @param {Painter} painter
 * @param {number} height
 */
export function paintRange(timeline, painter, height) {
  const { range } = timeline.run;
  if (!range || range.to < timeline.view.from) return;
  const { x, width } = painter.extent(range);
  painter.rectangle(themed("accent"), x, 0, width, height, 0.12);
  for (const edge of [x, x + width - 1]) painter.rectangle(themed("accent"), edge, 0, 1, height);
}
