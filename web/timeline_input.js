// The timeline's mouse and keys.
import { el, facts, hideTip, showTip } from "./dom.js";
import { quantity } from "./format.js";
import { clamp, firstAbove } from "./parts.js";
import { timeFacts } from "./timeline_details.js";
import { onDrag } from "./timeline_map.js";
import { labelOfBox, timeOfBox } from "./timeline_rows.js";
import { nextMatch } from "./timeline_search.js";
import { TimelineView } from "./timeline_view.js";

const REACH_PIXELS = 3;

/**
 * @param {TimelineView} timeline
 * @param {MouseEvent} event
 */
function thingAt(timeline, event) {
  const y = event.offsetY + timeline.scroller.scrollTop;
  const lane = timeline.model.lanes.find((each) => y < each.y + each.height);
  const strip = lane?.strips.find((each) => y >= each.y && y < each.y + each.height);
  const time = timeline.timeAt(event.offsetX / timeline.surface.width);
  const box =
    strip?.row?.nearest(time, (REACH_PIXELS * timeline.length) / timeline.surface.width) ?? null;
  return { lane, strip, time, box };
}

/**
 * @param {TimelineView} timeline
 * @param {MouseEvent} event
 */
function hover(timeline, event) {
  const { lane, strip, time, box } = thingAt(timeline, event);
  const reading = strip?.counter?.values[firstAbove(strip.counter.times, time) - 1];
  timeline.surface.element.style.cursor = box ? "pointer" : "";
  if (event.buttons) hideTip();
  else if (box) showTip(event, el("b", "", labelOfBox(box).name), facts(...timeFacts(box)));
  else if (reading !== undefined)
    showTip(event, el("b", "", lane?.title), quantity(reading, strip?.counter?.unit ?? ""));
  else hideTip();
}

/**
 * @param {TimelineView} timeline
 * @param {number} start
 */
function chooser(timeline, start) {
  return (/** @type {number} */ now) => {
    const [a, b] = [start, clamp(now, 0, 1)].map((share) => timeline.timeAt(share));
    if (a !== b) timeline.choose({ from: Math.min(a, b), to: Math.max(a, b) });
  };
}

/**
 * @param {TimelineView} timeline
 * @param {WheelEvent} event
 */
function turnWheel(timeline, event) {
  const unit = event.deltaMode ? 30 : 1;
  event.preventDefault();
  hideTip();
  if (event.shiftKey) timeline.scroller.scrollTop += unit * (event.deltaY || event.deltaX);
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
    timeline.pan((unit * event.deltaX) / timeline.surface.width);
  else
    timeline.zoom(
      Math.exp(clamp(unit * event.deltaY * (event.ctrlKey ? 0.01 : 0.003), -1, 1)),
      event.offsetX / timeline.surface.width,
    );
}

/**
 * Moves the selection along its row, or to the nearest box of the next row that has one in view.
 * @param {TimelineView} timeline
 * @param {number} across
 * @param {number} down
 */
function step(timeline, across, down) {
  const { selection, view } = timeline;
  if (selection && across) {
    const index = selection.index + across;
    if (index >= 0 && index < selection.row.names.length)
      timeline.goTo({ row: selection.row, index });
    return;
  }
  const rows = [...timeline.model.strips.keys()];
  const { from, to } = selection ? timeOfBox(selection) : view;
  const middle = (Math.max(from, view.from) + Math.min(to, view.to)) / 2;
  for (
    let at = selection ? rows.indexOf(selection.row) + down : 0;
    rows[at];
    at += selection ? down : 1
  ) {
    const box = rows[at].nearest(middle);
    if (box && timeOfBox(box).to >= view.from && timeOfBox(box).from <= view.to) {
      timeline.goTo(box);
      return;
    }
  }
}

/**
 * @param {TimelineView} timeline
 * @param {KeyboardEvent} event
 */
function press(timeline, event) {
  const { selection, view } = timeline;
  const middle = selection && (timeOfBox(selection).from + timeOfBox(selection).to) / 2;
  const pivot =
    middle && middle > view.from && middle < view.to ? (middle - view.from) / timeline.length : 0.5;
  const zoomIn = () => timeline.zoom(2 / 3, pivot);
  const zoomOut = () => timeline.zoom(1.5, pivot);
  /** @type {Record<string, () => unknown>} */
  const actions = {
    w: zoomIn,
    "+": zoomIn,
    "=": zoomIn,
    s: zoomOut,
    "-": zoomOut,
    a: () => timeline.pan(-0.2),
    d: () => timeline.pan(0.2),
    f: () => timeline.focus(),
    l: () => selection && timeline.goTo(timeline.links.partners(selection)[0] ?? selection),
    m: () => selection && timeline.choose(timeOfBox(selection)),
    0: () => timeline.setView(timeline.model.whole),
    escape: () => timeline.choose(null),
    arrowleft: () => step(timeline, -1, 0),
    arrowright: () => step(timeline, 1, 0),
    arrowup: () => step(timeline, 0, -1),
    arrowdown: () => step(timeline, 0, 1),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target === timeline.search)
    return;
  event.preventDefault();
  action();
}

/** @param {TimelineView} timeline */
export function listenToTimeline(timeline) {
  const canvas = timeline.surface.element;
  canvas.onmousemove = (event) => hover(timeline, event);
  canvas.onmouseleave = hideTip;
  canvas.ondblclick = () => timeline.focus();
  for (const element of [canvas, timeline.ruler.element])
    element.addEventListener("wheel", (event) => turnWheel(timeline, event), { passive: false });
  onDrag(
    canvas,
    (start, down) => {
      const { view, length } = timeline;
      const top = timeline.scroller.scrollTop;
      if (down.shiftKey) return chooser(timeline, start);
      return (now, event) => {
        timeline.setView({
          from: view.from + (start - now) * length,
          to: view.to + (start - now) * length,
        });
        timeline.scroller.scrollTop = top + down.clientY - event.clientY;
      };
    },
    (event) => timeline.select(thingAt(timeline, event).box),
  );
  onDrag(
    timeline.ruler.element,
    (start) => chooser(timeline, start),
    () => timeline.choose(null),
  );
  timeline.element.onkeydown = (event) => press(timeline, event);
  timeline.search.onkeydown = (event) => {
    if (event.key === "Enter") nextMatch(timeline, event.shiftKey ? -1 : 1);
  };
}
