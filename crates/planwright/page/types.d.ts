// The page's state, and the API's replies as far as the page reads them.

type Json = null | boolean | number | string | Json[] | { [name: string]: Json };
type Fields = { [name: string]: Json };

interface VNode {
  type: unknown;
}
type Child = VNode | string | number | boolean | null | undefined | Child[];
type Attributes = Record<string, unknown>;

/** What a field, an option, an action or a load is known by. Those of one part of the screen begin alike. */
type Name = (string | number)[];

interface Typed {
  name: Name;
  text: string;
}

interface Work {
  typed: Record<string, string>;
  drafts: Record<string, Draft>;
  /** The `Idempotency-Key` of each decision that has been tried. */
  keys: Record<string, string>;
}

interface Action {
  drawnAt: number;
  isBusy?: boolean;
  isDone?: boolean;
  error?: unknown;
  /** Its error has a place in this drawing. */
  isShown?: boolean;
}

interface Visit {
  options: Map<string, unknown>;
  actions: Map<string, Action>;
  seen: Map<string, Map<string, unknown>>;
  hasDecided: boolean;
}

interface Load<T> {
  value?: T;
  error?: unknown;
  version?: string;
  wanted?: string;
  isBusy?: boolean;
  isUsed?: boolean;
}

interface FailureBody {
  error?: string;
  code?: string;
  errors?: { message: string; help?: string }[];
  gaps?: Plan["gaps"];
  closest?: string[];
  run?: string;
  read_by?: string;
}

interface Caller {
  may_decide: boolean;
  project: string;
  model: string;
}

interface Usage {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  duration_ms: number;
}

interface InputSchema {
  type?: string | string[];
  description?: string;
  default?: Json;
  enum?: Json[];
}

interface Plan {
  request?: string;
  planner?: { kind: string; model?: string; usage?: Usage };
  inputs?: Record<string, InputSchema>;
  steps: { id: string; args: Json; for_each?: Json }[];
  gaps: { text: string; reason: string; closest: string[] }[];
}

interface Question {
  path: string;
  question: string;
}

interface Argument {
  name: string;
  text: string;
  from: string[];
  typed?: string;
  is_open: boolean;
}

interface StepView {
  id: string;
  title: string;
  tool: string;
  about: string;
  effect: string;
  effect_declared: boolean;
  arguments: Argument[];
  conditions: string[];
  questions: Question[];
}

interface ToolField {
  name: string;
  kind: string;
  description: string;
  required: boolean;
  choices: string[];
  default?: string;
}

/** How a value is typed: as it is, as where it is taken from, as a text with such places in it, or as JSON. */
type Form = "value" | "from" | "text" | "json";

interface Mark {
  words: string;
  role: string;
}

interface Layout {
  width: number;
  height: number;
  node_width: number;
  node_height: number;
  nodes: [number, number][];
  edges: { from: string; to: string; carries_data: boolean; points: [number, number][] }[];
}

/** What a step or a call does to files. */
interface Stake {
  effects?: string[];
  diff?: string;
}

interface PlanView {
  plan: Plan;
  digest?: string;
  inputs?: Record<string, Json>;
  steps: StepView[];
  tools: Record<string, { fields: ToolField[]; outputs: string[] }>;
  stakes: (Stake & { step: string })[];
  warnings: string[];
  layout?: Layout;
}

/** One correction of a step. */
interface Change {
  step: string;
  action: "set" | "put" | "answer" | "swap" | "add" | "move_up" | "drop";
  argument?: string;
  path?: string;
  value?: Json;
  tool?: string;
  words?: string;
}

/** What has left for the server, and once that is known, the request for approval that it made. */
interface Sent {
  body: object;
  digest?: string;
  request?: string;
}

/** A plan in the editor. It makes one run at most, under its `key`. */
interface Draft {
  /** The address that it is shown at, or `new`. */
  name: string;
  view: PlanView;
  marks: Mark[];
  inputs: Record<string, Json>;
  /** Each step and argument whose value the person gave. */
  chosen: string[][];
  key: string;
  /** The request for approval of the plan that this one corrects. */
  replaces?: string;
  /** The name of the saved plan that it is. */
  saved?: string;
  sent?: Sent;
  notes: string[];
  /** What the last correction in words has changed. */
  difference: string[];
  isCorrected?: boolean;
}

interface Media {
  nth: number;
  name: string;
  type: string;
}

interface StepBrief {
  media?: Media[];
  id: string;
  tool: string;
  status: string;
  attempts: number;
  error?: string;
  reason?: string;
  skipped_files?: { path: string; reason: string }[];
  started_at?: string;
  duration_ms?: number;
  preview?: string;
  output_chars?: number;
  questions?: Question[];
  output_bytes?: number;
  left_out?: number;
  elements?: {
    total: number;
    succeeded: number;
    failures: number;
    in_doubt: number[];
    work_ms: number;
    spans: number[][];
  };
}

interface StepResult {
  value?: Json;
  text?: string;
}

interface CallReport {
  element?: number;
  status: string;
  args?: Json;
  error?: string;
  reason?: string;
  attempts: number;
  earlier_errors?: string[];
  duration_ms?: number;
  preview?: string;
  is_cut: boolean;
}

interface Calls {
  calls: CallReport[];
}

interface PlanRequest {
  kind: "plan";
  preview?: { step: string; tool: string; calls: Json[] | null; diff?: string }[];
  id: string;
  digest: string;
  inputs: Record<string, Json>;
  changes: string[];
  revision?: { number: number; added: string[] };
  retry?: { step: string; fate: Json; repeats: boolean; lines: string[] }[];
}

interface StepRequest {
  kind: "step";
  id: string;
  step: string;
  tool: string;
  reason: string;
  calls: Json[];
  rows: CallRow[];
}

interface FieldChange {
  field: string;
  old?: Json;
  new: Json;
  name?: string;
  old_name?: string;
}

interface CallRow extends Stake {
  row: number;
  step: string;
  tool: string;
  reason: string;
  record?: { argument: string; id: Json; title?: string; date?: string };
  changes: FieldChange[];
}

interface RunLine {
  run: string;
  status: string;
  title: string;
  created_at: string;
  updated_at: string;
  plan_name?: string;
  inputs?: Record<string, string>;
  interrupted?: boolean;
  needs?: string[];
  effect?: string;
  tools?: string[];
}

interface RunBrief extends RunLine {
  steps: StepBrief[];
  approvals: (PlanRequest | StepRequest)[];
  usage?: Usage;
  stalled?: string;
  answers: string[];
  undone: boolean;
  has_tasks: boolean;
  edits?: string[];
}

interface RunPage {
  runs: RunLine[];
  next?: string;
}

/** What every part of a run's screen is drawn from. */
interface RunScreen {
  caller: Caller;
  brief: RunBrief;
  view: PlanView;
  views: Map<string, StepView>;
  asked?: PlanRequest;
}

interface Undoing {
  done: boolean;
  digest: string;
  files: { path: string; action: string; reason?: string }[];
  lasting: { step: string; tool: string; calls: number; lacks_copies: boolean }[];
  cancels: boolean;
}

interface TaskState {
  task: string;
  title: string;
  prompt: string;
  status: string;
  reason: string | null;
  question: string | null;
  attempt: number;
  elapsed_ms: number;
  doing: string | null;
  last_line: string | null;
}

interface Board {
  branch: string | null;
  tasks: TaskState[];
  cost: { usd: number | null; tokens: number | null };
}

interface Log {
  text: string;
  next: number;
  isCut: boolean;
}

interface SavedPlans {
  plans: { name: string; description: string; plan: Plan }[];
  problems: string[];
}

interface Lesson {
  id: number;
  request: string;
  steps: { tool: string; args?: Json }[];
  rejected?: boolean;
}

interface Tool {
  name: string;
  description: string;
  source: string;
  effect: string;
  effectDeclared: boolean;
  inputSchema: { properties?: Record<string, { type?: Json; description?: string }>; required?: string[] };
}

interface ToolPage {
  tools: Tool[];
  total: number;
  problems?: string[];
}

interface Confirmation {
  agent: string;
  session: string;
  status: string;
  expiresAt: string;
  id: string;
  tool: string;
  reason: string;
  args: Json;
}

interface Checklist {
  planningId: string;
  state: "active" | "revised" | "completed";
  session: string;
  explanation: string | null;
  updatedAt: string;
  completedSteps: number;
  totalSteps: number;
  plan: { step: string; status: "pending" | "in_progress" | "completed" }[];
}

interface News {
  type: string;
  run?: string;
}
