// Draws a tree of FlameNodes, and lets the mouse and the keyboard explore it.
import { Surface, caption } from "./canvas.js";
import { themed } from "./colours.js";
import { el, hideTip, set, showTip } from "./dom.js";
import { FlameNode } from "./flame_tree.js";

const ROW = 19;
const LEAST_WIDTH = 0.6;

/**
 * @typedef {object} FlameStyle
 * @property {(node: FlameNode) => string} fill
 * @property {(node: FlameNode) => string} remark
 * @property {(node: FlameNode) => import("./dom.js").Child[]} describe
 * @property {(node: FlameNode) => void} selected
 */

export class FlameGraph {
  /** @param {FlameStyle} style */
  constructor(style) {
    this.style = style;
    /** @type {FlameNode | null} what fills the width */
    this.focus = null;
    /** @type {FlameNode | null} */
    this.selection = null;
    /** @type {((name: string) => boolean) | null} */
    this.matches = null;
    /** @type {{node: FlameNode, x: number, width: number}[][]} by depth */
    this.boxes = [];
    this.surface = new Surface("", (context, width, height) => this.paint(context, width, height));
    this.extent = el("div", "extent", this.surface.element);
    this.element = set(el("div", "flame scroller", this.extent), {
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph. Arrows move, Enter zooms in, Escape zooms out.",
    });
    this.element.onscroll = () => this.surface.repaint();
    this.element.onkeydown = (event) => this.press(event);

    const canvas = this.surface.element;
    canvas.onclick = (event) => this.zoom(this.nodeAt(event));
    canvas.onmouseleave = hideTip;
    canvas.onmousemove = (event) => {
      const node = this.nodeAt(event);
      canvas.style.cursor = node ? "pointer" : "";
      if (node) showTip(event, ...style.describe(node));
      else hideTip();
    };
  }

  /** @param {FlameNode | undefined} node */
  zoom(node) {
    if (!node) return;
    this.focus = node;
    this.select(node);
  }

  /** @param {FlameNode | null | undefined} node */
  select(node) {
    if (!node) return;
    if (this.focus && !node.path.includes(this.focus)) this.focus = node;
    this.selection = node;
    this.style.selected(node);
    const top = node.depth * ROW;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop || top + ROW > scrollTop + clientHeight)
      this.element.scrollTop = top - clientHeight / 2;
    this.surface.repaint();
  }

  /** @param {((name: string) => boolean) | null} matches */
  highlight(matches) {
    this.matches = matches;
    this.surface.repaint();
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX: x, offsetY: y }) {
    const row = this.boxes[Math.floor((y + this.element.scrollTop) / ROW)];
    return row?.find((box) => x >= box.x && x < box.x + box.width)?.node;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const node = this.selection;
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = this.boxes[node.depth]?.map((box) => box.node) ?? [];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.select(node.parent),
      ArrowDown: () => this.select(node.children[0]),
      ArrowLeft: () => this.select(row[row.indexOf(node) - 1]),
      ArrowRight: () => this.select(row[row.indexOf(node) + 1]),
      Enter: () => this.zoom(node),
      Escape: () => this.zoom(node.path[0]),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }

  /**
   * @param {FlameNode} focus
   * @param {number} width
   */
  layOut(focus, width) {
    this.boxes = focus.path.map((node) => [{ node, x: 0, width }]);
    for (let row = this.boxes[focus.depth]; row.length; ) {
      const next = [];
      for (const box of row) {
        let x = box.x;
        for (const node of box.node.children) {
          const share = (width * node.total) / focus.total;
          if (!(share >= LEAST_WIDTH)) break;
          next.push({ node, x, width: share });
          x += share;
        }
      }
      this.boxes.push((row = next));
    }
    this.extent.style.height = `${this.boxes.length * ROW}px`;
    // A shallow tree leaves its room to the table. Zooming must not move that about.
    if (!focus.depth)
      this.element.style.maxHeight = `${Math.max(this.boxes.length + 1, 10) * ROW}px`;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   * @param {number} height
   */
  paint(context, width, height) {
    if (!this.focus) return;
    this.layOut(this.focus, width);
    const top = this.element.scrollTop;
    const end = Math.min(this.boxes.length, (top + height) / ROW);
    for (let depth = Math.floor(top / ROW); depth < end; depth++) {
      for (const { node, x, width: full } of this.boxes[depth]) {
        const box = { x, y: depth * ROW - top, width: full > 3 ? full - 1 : full, height: ROW - 1 };
        const isDim = this.matches ? !this.matches(node.label.name) : depth < this.focus.depth;
        context.globalAlpha = !isDim ? 1 : this.matches ? 0.22 : 0.5;
        context.fillStyle = this.style.fill(node);
        context.fillRect(box.x, box.y, box.width, box.height);
        context.globalAlpha = isDim ? 0.6 : 1;
        caption(context, node.label, box, () => this.style.remark(node));
        if (node !== this.selection || !node.depth) continue;
        context.globalAlpha = 1;
        context.strokeStyle = themed("text");
        context.lineWidth = 1.5;
        context.strokeRect(
          box.x + 0.75,
          box.y + 0.75,
          Math.max(box.width - 1.5, 1),
          box.height - 1.5,
        );
      }
    }
  }
}
