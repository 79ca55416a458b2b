// A list of files, beside the lines of the chosen one.
import { codeListing, codeNote } from "./code.js";
import { bar, choices, el, fill, set } from "./dom.js";
import { baseName, percent } from "./format.js";

const MAX_FILES = 1000;

/**
 * @typedef {object} FileEntry
 * @property {string} path
 * @property {number} share of 1
 * @property {() => {marks: Map<number, import("./code.js").LineMark>, first: number}} lines
 */

export class FileBrowser {
  /**
   * @param {Map<string, SourceFile>} sources
   * @param {string[]} titles of the figures beside each line
   * @param {string} colour of the shares
   * @param {import("./dom.js").Child[]} tools
   */
  constructor(sources, titles, colour, ...tools) {
    this.sources = sources;
    this.titles = titles;
    this.colour = colour;
    this.list = el("nav", "side scroller");
    this.path = el("span", "path");
    this.note = el("div", "note");
    this.code = set(el("div", "scroller grows"), { tabindex: 0, "aria-label": "Source lines" });
    const main = el(
      "div",
      "fills",
      el("div", "toolbar", this.path, el("span", "spacer"), ...tools),
      this.note,
      this.code,
    );
    this.element = el("div", "split", this.list, main);
  }

  /**
   * @param {FileEntry[]} all
   * @param {string} [path] to open; by default the first whose text is here
   * @param {number} [line]
   */
  showFiles(all, path, line) {
    const files = all.filter((file, i) => i < MAX_FILES || file.path === path);
    const titles = files.map((file) => {
      const name = set(el("span", this.sources.has(file.path) ? "" : "soft", baseName(file.path)), {
        title: file.path,
      });
      return el(
        "span",
        "file",
        name,
        el("span", "soft", percent(file.share, 1)),
        bar([file.share, this.colour]),
      );
    });
    const list = choices("list", titles, (index) => {
      const { marks, first } = files[index].lines();
      const source = this.sources.get(files[index].path);
      fill(this.path, files[index].path);
      fill(this.note, codeNote(source));
      fill(
        this.code,
        codeListing(source, this.titles, marks, (files[index].path === path && line) || first),
      );
    });
    fill(this.list, list.element);
    const places = [
      files.findIndex((file) => file.path === path),
      files.findIndex((file) => this.sources.has(file.path)),
      0,
    ];
    if (files.length) list.choose(places.find((place) => place >= 0) ?? 0);
  }
}
