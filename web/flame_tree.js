// The boxes of a flame graph. Children are found when they are first drawn, since a whole
// bottom-up tree can be far larger than the stacks that it is made from.
import { entryOf } from "./parts.js";
import { Stacks } from "./stacks.js";

export class FlameNode {
  /**
   * @param {Label} label
   * @param {FlameNode | null} parent
   * @param {(node: FlameNode) => FlameNode[]} expand
   */
  constructor(label, parent, expand) {
    this.label = label;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.expand = expand;
    this.total = 0;
    this.self = 0;
    /** @type {number[]} the nodes of the stacks that it stands for */
    this.members = [];
    /** @type {number[]} bottom-up: the weight that came through each member */
    this.weights = [];
    /** @type {FlameNode[] | null} */
    this.found = null;
  }

  /** @returns {FlameNode[]} the heaviest first */
  get children() {
    return (this.found ??= this.expand(this).sort((a, b) => b.total - a.total));
  }

  /** @returns {FlameNode[]} from the root to itself */
  get path() {
    const path = [];
    for (let /** @type {FlameNode | null} */ node = this; node; node = node.parent) path.push(node);
    return path.reverse();
  }
}

/**
 * @param {Stacks} stacks
 * @param {ArrayLike<number>} weights
 * @param {boolean} isBottomUp
 */
export function flameOf(stacks, weights, isBottomUp) {
  const totals = stacks.totals(weights);

  /** @param {FlameNode} parent */
  const expand = (parent) => {
    /** @type {Map<number, FlameNode>} */
    const children = new Map();
    /** @type {(node: number, total: number, self: number) => void} */
    const add = (node, total, self) => {
      if (!node || !total) return;
      const id = stacks.labelIds[node];
      const child = entryOf(children, id, () => new FlameNode(stacks.labels[id], parent, expand));
      child.members.push(node);
      child.weights.push(total);
      child.total += total;
      child.self += self;
    };
    if (!isBottomUp) {
      for (const member of parent.members)
        for (let node = stacks.firstChild[member]; node; node = stacks.nextSibling[node])
          add(node, totals[node], weights[node]);
    } else if (parent.depth) {
      parent.members.forEach((member, i) => add(stacks.parents[member], parent.weights[i], 0));
    } else {
      for (let node = 1; node < weights.length; node++) add(node, weights[node], weights[node]);
    }
    return [...children.values()];
  };

  const root = new FlameNode({ name: "All", kind: "marker", module: "" }, null, expand);
  root.members.push(0);
  root.total = totals[0];
  return root;
}
