// A source file, with figures beside its lines.
import { el } from "./dom.js";

/** Past this, only the lines near those with figures are shown. */
const MAX_WHOLE_LINES = 3000;
const CONTEXT_LINES = 6;

/** @type {[RegExp, string, string][]} the endings of files, their comments and their keywords */
const LANGUAGES = [
  [
    /\.(pyx?|jl)$/,
    "#.*",
    "and|as|async|await|break|class|continue|def|elif|else|except|finally|for|from|if|import|in|" +
      "is|lambda|not|or|raise|return|try|while|with|yield",
  ],
  [
    /\.f(or|\d\d)?$/i,
    "!.*",
    "call|contains|do|else|end|function|if|implicit|integer|module|program|real|subroutine|then",
  ],
  [
    /./,
    String.raw`//.*|/\*[^]*?\*/`,
    "auto|bool|break|case|catch|char|class|const|constexpr|continue|default|do|double|else|enum|" +
      "extern|float|fn|for|goto|if|impl|inline|int|let|long|namespace|new|return|sizeof|static|" +
      "struct|switch|template|try|typedef|typename|unsigned|using|void|while",
  ],
];
const STRING = String.raw`"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const TOKEN_CLASSES = ["comment", "string", "keyword", "literal"];

/** @param {string} path */
function tokenPattern(path) {
  const [, comment, keywords] = LANGUAGES.find(([ending]) => ending.test(path)) ?? LANGUAGES[0];
  return new RegExp(
    String.raw`(${comment})|(${STRING})|(\b(?:${keywords})\b|^#\s*\w+)|(\b\d[\w.]*)`,
    "gm",
  );
}

/**
 * @param {string} text
 * @param {number} column
 */
function expandTabs(text, column) {
  return text
    .split("\t")
    .reduce((done, next) => done + " ".repeat(4 - ((column + done.length) % 4)) + next);
}

/**
 * @param {SourceFile} file
 * @returns {[string, string][][]} the pieces of each line, each a class and a text
 */
function highlight(file) {
  const text = file.text
    .replace(/^\ufeff/, "")
    .replace(/\r\n/g, "\n")
    .replace(/\n$/, "");
  /** @type {[string, string][][]} */
  const lines = [[]];
  let [at, column] = [0, 0];
  /** @type {(kind: string, piece: string) => void} */
  const add = (kind, piece) =>
    piece.split("\n").forEach((part, i) => {
      if (i) lines.push([]);
      if (i) column = 0;
      const expanded = expandTabs(part, column);
      column += expanded.length;
      if (part) lines[lines.length - 1].push([kind, expanded]);
    });
  for (const match of text.matchAll(tokenPattern(file.path))) {
    add("", text.slice(at, match.index));
    add(TOKEN_CLASSES[match.slice(1).findIndex(Boolean)], match[0]);
    at = (match.index ?? 0) + match[0].length;
  }
  add("", text.slice(at));
  return lines;
}

/**
 * @typedef {object} LineMark
 * @property {import("./dom.js").Child[]} cells
 * @property {string} tint
 * @property {string} fallback what stands for the text where the page lacks it
 */

/**
 * @param {SourceFile | undefined} file
 * @param {string[]} titles of the figures
 * @param {Map<number, LineMark>} marks by line
 * @param {number} chosen the line to scroll to
 */
export function codeListing(file, titles, marks, chosen) {
  const lines = file ? highlight(file) : [];
  const shown = new Set([...marks.keys()]);
  if (lines.length <= MAX_WHOLE_LINES) lines.forEach((_, i) => shown.add(i + 1));
  for (const line of marks.keys())
    for (
      let near = Math.max(1, line - CONTEXT_LINES);
      near <= Math.min(lines.length, line + CONTEXT_LINES);
      near++
    )
      shown.add(near);

  const body = el("tbody", "");
  let last = 0;
  for (const line of [...shown].sort((a, b) => a - b)) {
    const mark = marks.get(line);
    const pieces = lines[line - 1]
      ?.slice(0, 500)
      .map(([kind, text]) => (kind ? el("span", kind, text) : text));
    const figures = titles.map((_, i) => el("td", "number", mark?.cells[i]));
    const text = el("td", "line", ...(pieces ?? [el("span", "comment", mark?.fallback)]));
    const row = el(
      "tr",
      line === chosen ? "chosen" : "",
      ...figures,
      el("td", "number gutter", line ? String(line) : "?"),
      text,
    );
    row.classList.toggle("after-gap", Boolean(file) && line > last + 1);
    row.style.background = mark?.tint ?? "";
    body.append(row);
    last = line;
  }
  const heads = [...titles, "Line"].map((title) => el("th", "number", title));
  requestAnimationFrame(() =>
    body.querySelector(".chosen")?.scrollIntoView({ block: "center", inline: "start" }),
  );
  return el("table", "code", el("thead", "", el("tr", "", ...heads, el("th", "line"))), body);
}

/** @param {SourceFile | undefined} file */
export function codeNote(file) {
  if (!file) return "The page lacks this file's text, so only its lines with figures are listed.";
  return file.changed
    ? "This file was changed after the run began, so its lines may have moved."
    : "";
}
