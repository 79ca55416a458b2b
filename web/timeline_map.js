// The whole run in one strip, with the part that is in view. Dragging on it chooses another.
import { Surface } from "./canvas.js";
import { kindColour, themed } from "./colours.js";
import { clamp, sumOf } from "./parts.js";
import { TimelineModel } from "./timeline_model.js";
import { Painter } from "./timeline_paint.js";

const BINS = 600;
const MAX_ROWS = 400;

/**
 * @param {TimelineModel} model
 * @returns how busy the CPUs and the GPUs were, from 0 to 1
 */
function loadsOf({ rows, samples, whole, run }) {
  const spans = rows.filter((row) => row.kind === "spans" && !row.depth);
  /** @param {{track: number}} row */
  const isQueue = (row) => run.outline.tracks[row.track].kind === "queue";
  const host = samples.size ? [...samples.values()] : spans.filter((row) => !isQueue(row));
  const step = (whole.to - whole.from) / BINS;
  return [
    { title: samples.size ? "CPU" : "Spans", kind: "own", all: host },
    { title: "GPU", kind: "kernel", all: spans.filter(isQueue) },
  ].flatMap(({ title, kind, all }) => {
    const busiest = all
      .sort((a, b) => b.busyOf(0, b.names.length) - a.busyOf(0, a.names.length))
      .slice(0, MAX_ROWS);
    const bins = Array.from({ length: BINS }, (_, i) => {
      const from = whole.from + i * step;
      return Math.min(
        busiest.length,
        sumOf(busiest, (row) => row.busyWithin({ from, to: from + step })) / step,
      );
    });
    // A spike must not flatten the rest.
    const sorted = bins.filter(Boolean).sort((a, b) => a - b);
    const full = sorted[Math.floor(0.96 * sorted.length)];
    return full ? [{ title, kind, bins: bins.map((load) => Math.min(1, load / full)) }] : [];
  });
}

/**
 * Calls `move` as the pointer is dragged, with its place along the element from 0 to 1.
 * @param {HTMLElement} element
 * @param {(start: number, event: PointerEvent) => (now: number, event: PointerEvent) => void} begin
 * @param {(event: PointerEvent) => void} click
 */
export function onDrag(element, begin, click) {
  /** @param {PointerEvent} event */
  const along = (event) =>
    (event.clientX - element.getBoundingClientRect().left) / element.clientWidth;
  element.onpointerdown = (down) => {
    if (down.button) return;
    const move = begin(along(down), down);
    let isDragging = false;
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      isDragging ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (isDragging) move(along(event), event);
    };
    element.onpointerup = element.onpointercancel = (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      if (!isDragging && event.type === "pointerup") click(event);
    };
  };
}

/**
 * @param {TimelineModel} model
 * @param {() => Interval} getView
 * @param {(view: Interval) => void} setView
 */
export function timelineMap(model, getView, setView) {
  const { whole } = model;
  const loads = loadsOf(model);
  const surface = new Surface("map", (context, width, height) => {
    const painter = new Painter(context, width, whole);
    const band = (height - 4) / loads.length;
    loads.forEach(({ kind, bins }, i) => {
      const floor = 2 + (i + 1) * band;
      const steps = bins.map(
        (load, bin) => `V${floor - load * (band - 2)}H${((bin + 1) * width) / BINS}`,
      );
      context.fillStyle = kindColour(kind);
      context.fill(new Path2D(`M0 ${floor}${steps.join("")}V${floor}z`));
    });
    const { x, width: size } = painter.extent(getView());
    painter.rectangle(themed("paper"), 0, 0, x, height, 0.62);
    painter.rectangle(themed("paper"), x + size, 0, width, height, 0.62);
    context.strokeStyle = themed("accent");
    context.lineWidth = 2;
    if (size < width) context.strokeRect(x, 1, size, height - 2);
  });

  /** @param {number} share */
  const timeAt = (share) => whole.from + clamp(share, 0, 1) * (whole.to - whole.from);
  onDrag(
    surface.element,
    (start) => {
      const { from, to } = getView();
      const isInside =
        timeAt(start) > from && timeAt(start) < to && to - from < whole.to - whole.from;
      return (now) => {
        const [a, b] = [timeAt(start), timeAt(now)];
        setView(
          isInside
            ? { from: from + b - a, to: to + b - a }
            : { from: Math.min(a, b), to: Math.max(a, b) },
        );
      };
    },
    (event) => {
      const half = (getView().to - getView().from) / 2;
      const middle = timeAt(event.offsetX / surface.width);
      setView({ from: middle - half, to: middle + half });
    },
  );
  return { surface, loads };
}
