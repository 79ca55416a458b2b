// The parts of a page, as src/export/page*.c writes them. Times are nanoseconds. A column named
// `step` holds the differences between times.

interface Parts {
  outline: Outline;
  report: Report;
  spans: SpansPart;
  counters: { thinned: boolean; track: number[]; step: number[]; value: number[] };
  messages: { stride: number; from: number[]; to: number[]; step: number[]; length: number[] };
  cpu?: SeriesPart;
  gpu_by_stack?: SeriesPart;
  gpu_by_region?: SeriesPart;
  span_time?: SeriesPart;
  idle?: { idle: DeviceIdle[] };
  whatif?: WhatIf;
  sources?: SourceFile[];
  coverage?: CoveragePart;
  /** The page of a comparison has only these two. */
  diff?: DiffPart;
  sentences?: DiffSentences;
}

interface Outline {
  input: string;
  host: string;
  began_ms: number;
  from_ns: number;
  to_ns: number;
  whole_ns: number;
  partial: boolean;
  region: string;
  spans: number;
  span_names: number;
  too_large_for_path: boolean;
  processes: { name: string; pid: number; rank: number | null }[];
  tracks: Track[];
}

interface Track {
  kind: "thread" | "ranges" | "counter" | "queue";
  name: string;
  number: number;
  process: number;
  device: number;
  /** The track of the thread that it belongs to, or its own. */
  thread: number;
  unit: string;
}

interface SpansPart {
  cell_ns: number;
  left_out: number;
  lacks_details: boolean;
  rows: RowPart[];
  names: string[];
  categories: string[];
  details: { launch?: number; values: Record<string, string | number | number[] | null> }[];
}

interface RowPart {
  kind: "spans" | "points" | "path";
  track: number;
  lane: number;
  depth: number;
  gap: number[];
  length: number[];
  name: number[];
  count?: number[];
  idle?: number[];
  /** Twice the step in correlation, plus 1; or 0. This and `detail` may end early. */
  link: number[];
  detail: number[];
}

interface SeriesPart {
  stride: number;
  pruned: boolean;
  /** Node 0 is the root. `up` is the distance back to the parent. */
  nodes: { up: number[]; place: number[]; self: number[] };
  places: { label: number[]; file: number[]; line: number[]; inlined: number[] };
  labels: { name: string[]; kind: string[]; module: number[] };
  files: string[];
  modules: string[];
  moments: { step: number[]; weight: number[]; track: number[]; node: number[] };
}

interface SourceFile {
  path: string;
  text: string;
  changed: boolean;
}

type DeviceName = {
  rank: number | null;
  number: number;
};

interface DeviceIdle {
  device: DeviceName;
  span_ns: number;
  idle_ns: number;
  causes: Record<string, number>;
  late_in: { span: string; function: string; total_ns: number }[];
}

interface WhatIf {
  replayed_ns: number;
  notes: string[];
  critical_path: { name: string; category: string; total_ns: number }[];
  candidates: { name: string; category: string; saves_ns: number }[];
}

interface SpanTotal {
  name: string;
  category: string;
  count: number;
  total_ns: number;
  self_ns: number;
  min_ns: number;
  max_ns: number;
  mean_ns: number;
  p50_ns: number;
  p99_ns: number;
  bytes?: number;
  grid?: number[];
  block?: number[];
  registers?: number;
}

/** The lists that are only shown as tables have no types of their own. */
type Fields = Record<string, unknown>;

/** `causeway report --json` */
interface Report {
  complete: boolean;
  problems: string[];
  dropped_events: number;
  wall_ns: number;
  command: string;
  sampling: { source: string; period_ns: number; wall: boolean };
  samples: { count: number };
  processes: {
    pid: number;
    threads: number;
    cpu_ns: number;
    exit_status: number | null;
    rank: number | null;
  }[];
  spans: SpanTotal[];
  points: Fields[];
  counters: { name: string; max: number | null }[];
  gpu: { total_ns: number; devices: (DeviceName & { name: string; operations: number })[] };
  openmp: { regions: Fields[]; offload: Fields[] };
  across_ranks: { spans: Fields[]; functions: Fields[] };
  mpi: {
    ranks: { rank: number; mpi_ns: number; waited_ns: number; caused_ns: number }[];
    waits: Fields[];
  };
  locks: Fields[];
  function_tracing: { distortion_ns?: number; functions?: Fields[] };
  events: { name: string; regions: Fields[]; functions: Fields[] }[];
  steps: Record<string, number>[];
  facts: Fields[];
  findings: Finding[];
  causal: CausalCurve[];
  experiments: number;
}

interface Finding {
  title: string;
  evidence: string;
  at_stake_ns: number;
  function: string;
  file: string;
  line: number;
  advice: string;
}

interface CausalCurve {
  name: string;
  progress: string;
  kind: "latency" | "throughput";
  verdict: string;
  file: string;
  line: number;
  cpu_percent: number | null;
  points: { speedup: number; effect: number; low: number; high: number; experiments: number }[];
}

interface CoveredShare {
  covered: number;
  all: number;
}

interface CoveredFunction {
  name: string;
  module: string;
  file: string;
  reason: string;
  line: number;
  count: number;
  blocks: number;
  blocks_run: number;
}

interface CoveragePart {
  has_blocks: boolean;
  shares: Record<"functions" | "entries" | "lines", CoveredShare>;
  functions: CoveredFunction[];
  uncounted: CoveredFunction[];
  files: { path: string; line: number[]; count: number[] }[];
}

interface Change {
  before_ns: number;
  after_ns: number;
  change_ns: number;
  percent: number | null;
  noise_ns: number;
  verdict: "same" | "slower" | "faster";
}

interface DiffNode {
  name: string;
  depth: number;
  self: Change;
  total: Change;
}

/** `causeway diff --json` */
interface DiffPart {
  complete: boolean;
  failed: boolean;
  problems: string[];
  before: { path: string; command: string }[];
  after: { path: string; command: string }[];
  wall: Change | null;
  cpu: Change | null;
  gpu: Change | null;
  functions: { name: string; module: string; self: Change; total: Change }[];
  spans: {
    name: string;
    category: string;
    count_before: number;
    count_after: number;
    total: Change;
    mean: Change;
    p99: Change;
  }[];
  call_tree: DiffNode[];
  span_tree: DiffNode[];
}

interface DiffSentences {
  noise: string;
  rows_cut: boolean;
  gates: string[];
}
