// The theme, and the colours of names: a hue for each kind, and a shade of it for each name.

/** @type {Record<string, [number, number, number]>} a hue, how far names stray from it, a saturation */
const TONES = {
  own: [36, 12, 92],
  script: [208, 12, 82],
  library: [165, 16, 34],
  marker: [220, 0, 8],
  region: [228, 42, 70],
  function: [36, 14, 88],
  python: [200, 16, 70],
  openmp: [272, 18, 64],
  mpi: [352, 16, 80],
  pthread: [12, 10, 72],
  kokkos: [186, 14, 60],
  "gpu-api": [28, 14, 92],
  kernel: [138, 46, 54],
  copy: [322, 14, 68],
  memset: [290, 8, 54],
  barrier: [220, 0, 10],
};

/** @type {Record<string, string>} */
const KIND_TITLES = {
  own: "program",
  script: "Python",
  marker: "not code",
  "gpu-api": "GPU call",
  mpi: "MPI",
  openmp: "OpenMP",
};

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {(() => void)[]} */
const listeners = [];
/** @type {Map<string, string>} */
const variables = new Map();
let isDark = false;

/** @param {boolean} dark */
function setTheme(dark) {
  isDark = dark;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  variables.clear();
  for (const listener of listeners) listener();
}

setTheme(prefersDark.matches);
prefersDark.onchange = () => setTheme(prefersDark.matches);

export const switchTheme = () => setTheme(!isDark);

/** @param {() => void} listener */
export const onThemeChange = (listener) => listeners.push(listener);

/** @param {string} name of a variable of the style sheet, for a canvas */
export function themed(name) {
  if (!variables.has(name))
    variables.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  return variables.get(name) ?? "";
}

/** @param {string} kind */
export const kindTitle = (kind) => KIND_TITLES[kind] ?? kind;

/** @param {string} kind */
export function kindColour(kind) {
  const [hue, , saturation] = TONES[kind] ?? TONES.marker;
  return `hsl(${hue} ${Math.min(saturation * 0.95, 78)}% ${kind === "kernel" ? 48 : 60}%)`;
}

/** @param {Label} label */
export function fillOf(label) {
  if (!label.fills) {
    let hash = 2166136261;
    for (let i = 0; i < label.name.length; i++)
      hash = Math.imul(hash ^ label.name.charCodeAt(i), 16777619);
    hash = Math.imul(hash ^ (hash >>> 15), 2246822507) >>> 0;
    const [middle, spread, saturation] = TONES[label.kind] ?? TONES.marker;
    const hue = middle + spread * (((hash >>> 8) % 201) / 100 - 1);
    const shade = ((hash >>> 20) % 9) - 4;
    label.fills = [
      `hsl(${hue} ${saturation}% ${(label.kind === "kernel" ? 66 : 76) + shade}%)`,
      `hsl(${hue} ${saturation * 0.66}% ${37 + shade}%)`,
    ];
  }
  return label.fills[Number(isDark)];
}

/**
 * Red for more time, blue for less.
 * @param {number} strength from -1 to 1
 */
export function changeFill(strength) {
  const size = Math.sqrt(Math.abs(strength));
  if (!size) return isDark ? "hsl(220 8% 27%)" : "hsl(220 12% 88%)";
  return `hsl(${strength > 0 ? 4 : 212} ${isDark ? 25 + 45 * size : 88}% ${isDark ? 29 + 17 * size : 90 - 26 * size}%)`;
}
