// Reads the data that is embedded in the page.

/** @param {string} base64 */
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** @returns {Promise<Parts>} */
export async function loadParts() {
  const entries = [...document.querySelectorAll("script[data-part]")].map(async (script) => [
    script.getAttribute("data-part"),
    await inflate(script.textContent ?? ""),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {number[]} steps */
export function runningSum(steps) {
  const sums = new Float64Array(steps.length);
  for (let i = 0, sum = 0; i < steps.length; i++) sums[i] = sum += steps[i];
  return sums;
}

/**
 * The first index from `low` on whose value is above `value`, or the length.
 * @param {ArrayLike<number>} sorted
 * @param {number} value
 */
export function firstAbove(sorted, value, low = 0) {
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The key's entry, which is made if it is new.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
export function entryOf(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} valueOf
 */
export function sumOf(items, valueOf) {
  let sum = 0;
  for (const item of items) sum += valueOf(item);
  return sum;
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} valueOf
 */
export function maxOf(items, valueOf) {
  let most = 0;
  for (const item of items) most = Math.max(most, valueOf(item));
  return most;
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
