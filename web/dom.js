// Elements. Strings only ever become text nodes, so a name is never markup.
import { printable } from "./format.js";

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const nodesOf = (children) =>
  children.flatMap((child) => (typeof child === "string" ? printable(child) : child || []));

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function el(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...nodesOf(children));
  return element;
}

/** @type {(element: Element, ...children: Child[]) => void} */
export const fill = (element, ...children) => element.replaceChildren(...nodesOf(children));

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number | boolean>} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, printable(String(value)));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) => {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  fill(element, ...children);
  return element;
};

/** @type {(classes: string, content: Child, act: () => void, title?: string) => HTMLButtonElement} */
export const button = (classes, content, act, title) => {
  const element = el("button", classes, content);
  element.onclick = act;
  return title ? set(element, { title }) : element;
};

/**
 * @param {string} name
 * @param {[string, string][]} options values and their titles
 * @param {() => void} changed
 */
export function dropdown(name, options, changed) {
  const select = el(
    "select",
    "",
    ...options.map(([value, title]) => set(el("option", "", title), { value })),
  );
  select.onchange = changed;
  select.hidden = options.length < 2;
  return set(select, { "aria-label": name });
}

/** @type {(placeholder: string, changed: () => void) => HTMLInputElement} */
export const searchBox = (placeholder, changed) => {
  const input = set(el("input", ""), {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    spellcheck: false,
  });
  input.oninput = changed;
  return input;
};

/** @type {(title: string, isOn: boolean, changed: (on: boolean) => void) => HTMLElement} */
export const checkbox = (title, isOn, changed) => {
  const input = set(el("input", ""), { type: "checkbox" });
  input.checked = isOn;
  input.onchange = () => changed(input.checked);
  return el("label", "check", input, title);
};

/**
 * Buttons of which one is pressed, at first the first.
 * @param {string} classes
 * @param {Child[]} titles
 * @param {(index: number) => void} chosen
 */
export function choices(classes, titles, chosen) {
  /** @param {number} index */
  const mark = (index) => buttons.forEach((each, i) => set(each, { "aria-pressed": i === index }));
  /** @param {number} index */
  const choose = (index) => {
    mark(index);
    chosen(index);
  };
  const buttons = titles.map((title, index) => button("", title, () => choose(index)));
  mark(0);
  return { element: el("div", classes, ...buttons), choose };
}

/** @param {string} colour */
export function swatch(colour) {
  const element = el("i", "swatch");
  element.style.background = colour;
  return element;
}

/** @param {[number, string, string?][]} parts each a share of 1, a colour and perhaps a title */
export function bar(...parts) {
  const pieces = parts.map(([share, colour, title]) => {
    const piece = el("i", "");
    piece.style.width = `${100 * Math.min(share || 0, 1)}%`;
    piece.style.background = colour;
    return title ? set(piece, { title }) : piece;
  });
  return el("span", "bar", ...pieces);
}

/** @param {([string, Child] | false)[]} pairs */
export function facts(...pairs) {
  return el(
    "dl",
    "facts",
    ...pairs.flatMap((pair) => (pair ? [el("dt", "", pair[0]), el("dd", "", pair[1])] : [])),
  );
}

const tip = el("div", "tooltip");

export const hideTip = () => tip.remove();

/** @type {(event: MouseEvent, ...children: Child[]) => void} */
export const showTip = (event, ...children) => {
  fill(tip, ...children);
  document.body.append(tip);
  const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 18 : Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
};

/**
 * So that its keys work at once. The ring is for those who came by the Tab key.
 * @param {HTMLElement} element
 */
export const takeKeys = (element) =>
  element.focus(/** @type {FocusOptions} */ ({ focusVisible: false }));
