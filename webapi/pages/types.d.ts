// For tsc alone: the parts of the API that the pages read. ../openapi.json defines them.

type ElementOf<S> = S extends `${infer Tag}.${string}` ? ElementOf<Tag>
  : S extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[S]
  : HTMLElement;

type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string | number | boolean | null | undefined>;
type Paged<Key extends string, Item> = Record<Key, Item[]> & { next: string | null };

/** What the router gives a view. */
interface Visit {
  operands: string[];
  query: URLSearchParams;
  /** Aborted when the reader leaves. */
  signal: AbortSignal;
  me: User | null;
}
interface View {
  title: string;
  content: Child;
}

interface Launch {
  name: string;
  count: number;
  time_us: number;
  share: number;
}
interface Resources {
  kernel: string;
  registers: number | null;
  spill_bytes: number | null;
  shared_bytes: number | null;
}
interface Profile {
  tool: string;
  summary: string;
  file_name: string;
  raw_base64?: string | null;
}
interface CaseTimes {
  name: string;
  time_us: number | null;
  ci_us: [number, number] | null;
  baseline_us: number | null;
  bound_us: number | null;
  score: number | null;
}
interface CaseReport extends CaseTimes {
  hidden: boolean;
  verdict: string;
  values: Record<string, number> | null;
  flops: number | null;
  bytes: number | null;
  calls: number | null;
  samples_us?: number[] | null;
  launches?: Launch[] | null;
  limited_by?: string | null;
  share_of_peak?: number | null;
  gain_per_10_percent?: number | null;
}
interface Peaks {
  gflops: number;
  gb_per_s: number;
}
interface Report {
  verdict: string;
  score: number | null;
  message: string;
  cases: CaseReport[];
  problem?: string;
  language?: string;
  mode?: string;
  suite?: string;
  clock?: string;
  device?: string;
  device_label?: string;
  device_model?: string;
  peaks?: Peaks | null;
  held?: boolean;
  sandboxed?: boolean;
  replay?: string | null;
  notes?: string[];
  build_log?: string;
  output?: string;
  hidden_output?: string;
  resources?: Resources[] | null;
  profile?: Profile | null;
}

interface ProblemSummary {
  name: string;
  title: string;
  translations: Record<string, { title: string }>;
}
interface Leader {
  problem: string;
  total: number;
  entry: { user: string; score: number };
}
interface PublicCase {
  name: string;
  values: Record<string, number>;
  warmups: number;
  calls: number;
  tolerance: { atol: number; rtol: number; rule: string };
}
interface Problem extends ProblemSummary {
  version: string;
  statement_html: string;
  signature: string;
  translations: Record<string, { title: string; statement_html: string }>;
  starters: Record<string, Starter>;
  arguments: { name: string; type: string; role: string; shape: string[] }[];
  suites: Record<string, { cases: PublicCase[]; hidden_cases: number }>;
}
interface Limits {
  files: number;
  source_bytes: number;
}
interface Starter {
  file: string;
  source: string;
  devices?: Record<string, Starter>;
}
interface Device {
  name: string;
  device: string;
  model: string | null;
  clock: string;
  languages: string[];
  pool: string;
  slots: number;
  in_service: boolean;
  reason: string | null;
  running: number;
  queued: number;
}

interface BoardSummary {
  id: string;
  problem_version: string;
  suite: string;
  device_model: string;
  timing_method: string;
}
interface BoardEntry {
  rank: number;
  user: string;
  team: string | null;
  score: number;
  score_ci: [number, number] | null;
  tied: boolean;
  submission: string;
  language: string;
  submitted_at: string;
  cases?: CaseTimes[];
}
interface Board extends Omit<BoardSummary, 'id'>, Paged<'entries', BoardEntry> {
  device: string | null;
  peaks: Peaks | null;
  frozen_at: string | null;
  total: number;
}
interface HistoryPoint {
  user: string;
  score: number;
  submitted_at: string;
}

interface User {
  classes: { name: string; assistant: boolean }[];
  name: string;
  display_name: string;
  role: string;
  full_name: string | null;
  email: string | null;
  team: string | null;
  disabled: boolean;
  disqualified: string | null;
  created_at: string;
}
interface Token {
  id: string;
  label: string | null;
  created_at: string;
  current: boolean;
}

interface Progress {
  stage: string;
  case?: string | null;
  done?: number | null;
  total?: number | null;
}
interface SubmissionSummary {
  id: string;
  status: string;
  user: string;
  problem: string;
  device: string;
  language: string;
  mode: string;
  submitted_at: string;
  verdict: string | null;
  score: number | null;
  partial_score: number | null;
  held: boolean;
  disqualified: string | null;
  same_as: string | null;
}
interface Submission extends SubmissionSummary {
  files: string[];
  position: number | null;
  estimated_wait_s: number | null;
  progress: Progress | null;
  measuring_again: boolean;
  has_profile: boolean;
  report: Report | null;
}
interface Job {
  submission: string;
  user: string;
  problem: string;
  device: string;
  status: string;
  cause: string;
  submitted_at: string;
  progress: Progress | null;
}

interface ContestProblem {
  problem: string;
  device: string;
  weight: number;
}
interface Contest {
  name: string;
  title: string;
  state: string;
  starts_at: string;
  ends_at: string;
  your_ends_at: string;
  class: string | null;
  pass_points: number | null;
  late_penalty: number;
  your_late_until: string | null;
  your_penalty: number | null;
  you_assist: boolean;
  freeze_at: string | null;
  frozen: boolean;
  partial_credit: boolean;
  by_team: boolean;
  problems: ContestProblem[];
}
interface Standing {
  rank: number;
  name: string;
  is_team: boolean;
  total: number;
  tied: boolean;
  scores: (
    | { score: number; penalty: number; partial: boolean; user: string; submission: string }
    | null
  )[];
}
interface Standings extends Paged<'standings', Standing> {
  problems: ContestProblem[];
  frozen_at: string | null;
}

interface Grade {
  name: string;
  full_name: string | null;
  total: number;
  scores: (number | null)[];
  disqualified: string | null;
  unsettled: number;
}
interface Pair {
  problem: string;
  users: string[];
  similarity: number;
  tokens: number;
  submissions: string[];
  lines: Record<string, number[][]>[];
}

interface Rejudge {
  id: string;
  status: string;
  reason: string | null;
  filter: Record<string, string | null>;
  created_at: string;
  total: number;
  done: number;
  verdicts_changed: number;
  failed: number;
}
interface Outcome {
  verdict: string;
  score: number | null;
  held: boolean;
}
interface Change {
  submission: string;
  user: string;
  problem: string;
  before: Outcome;
  after: Outcome | null;
}
interface AuditEntry {
  at: string;
  user: string;
  action: string;
  target: string;
  detail: object | null;
}

// What the pages use of the browser's and the libraries' interfaces that tsc does not know.

declare const trustedTypes: undefined | {
  createPolicy(
    name: string,
    rules: { createHTML(html: string): string },
  ): { createHTML(html: string): string };
};

interface Editor {
  getValue(): string;
  swapDoc(document: unknown): void;
  setOption(name: string, value: unknown): void;
  on(event: 'changes', listener: () => void): void;
  refresh(): void;
}
declare const CodeMirror: {
  (holder: HTMLElement, options: Record<string, unknown>): Editor;
  Doc(text: string, mode: string): unknown;
  runMode(text: string, mode: string, onToken: (text: string, style?: string | null) => void): void;
};
