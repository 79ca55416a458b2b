// Quantities and names for people.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/**
 * To three digits.
 * @param {number} value
 * @param {string[]} units each a thousand times the last
 */
function scaled(value, units) {
  let size = Math.abs(value);
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; unit++) size /= 1000;
  const decimals = !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value < 0 ? "−" : ""}${size.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export const duration = (ns) => scaled(ns, ["ns", "µs", "ms", "s"]);

/** @param {number} size */
export const bytes = (size) => scaled(size, ["B", "kB", "MB", "GB", "TB"]);

/** @param {number} value */
export const number = (value) =>
  value && Math.abs(value) < 0.1 ? value.toPrecision(3) : grouped.format(value);

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @type {(value: number, format: (size: number) => string) => string} */
export const signed = (value, format) =>
  (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value));

/** @type {(count: number, one: string, many?: string) => string} */
export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/** @type {(value: number, unit: string) => string} */
export const quantity = (value, unit) => {
  if (unit === "bytes") return bytes(value);
  if (unit === "ns") return duration(value);
  return number(value) + (unit === "%" ? unit : unit && unit !== "count" ? ` ${unit}` : "");
};

/**
 * A time of the run, with the digits to tell it from one `stepNs` later.
 * @param {number} ns
 * @param {number} stepNs
 */
export function instant(ns, stepNs, scaleNs = ns) {
  const power = scaleNs >= 1e9 ? 3 : scaleNs >= 1e6 ? 2 : scaleNs >= 1e3 ? 1 : 0;
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(stepNs, 1)) + 1e-9));
  const [whole, fraction] = (ns / 1000 ** power).toFixed(decimals).split(".");
  const digits = fraction
    ? `${whole}.${decimals > 5 ? fraction.replace(/...(?=.)/g, "$&\u2009") : fraction}`
    : whole;
  return `${digits} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Shows control characters, and those that would turn the text around them backwards.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/**
 * A long C++ name without its return type, its parameters, and the namespaces of its template
 * arguments; or a long FILE:LINE without its folder. Others stay as they are.
 * @param {string} name
 */
export function shortName(name) {
  if (name.length >= 40 && /^\S+:\d+$/.test(name)) return baseName(name);
  if (name.length < 40 || !/^(void )?[\w:~]+[<(]/.test(name) || name.endsWith("operator()"))
    return name;
  const plain = name.replaceAll("(anonymous namespace)::", "").replace(/^void | const$/g, "");
  let end = plain.length;
  for (let depth = 0; plain.endsWith(")") && end && (depth || end === plain.length); end--)
    depth += Number(plain[end - 1] === ")") - Number(plain[end - 1] === "(");
  return plain.slice(0, end).replace(/<.*/, (rest) => rest.replace(/\b\w+::/g, "")) || name;
}

/**
 * What a search box's text matches: a part of a name in any case, or a /regular expression/.
 * @param {string} text
 * @returns {((name: string) => boolean) | null} null if it is empty
 */
export function matcher(text) {
  const wanted = text.trim().toLowerCase();
  const source = /^\/(.+)\/$/.exec(text.trim())?.[1];
  if (source) {
    try {
      const pattern = new RegExp(source, "i");
      return (name) => pattern.test(name);
    } catch {
      // Half typed: it is plain text until it is whole.
    }
  }
  return wanted ? (name) => name.toLowerCase().includes(wanted) : null;
}
