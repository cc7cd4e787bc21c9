// The API's replies, as far as the page reads them.

type Json = null | boolean | number | string | Json[] | { [name: string]: Json };
type Child = Node | string | number | false | null | undefined | Child[];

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
}

interface Plan {
  request?: string;
  planner?: { kind: string; model?: string; usage?: Usage };
  inputs?: Record<string, InputSchema>;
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
  unset: string[];
  conditions: string[];
  questions: Question[];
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
  stakes: (Stake & { step: string })[];
  warnings: string[];
  layout?: Layout;
}

/** One correction of a step. For a swap, `value` is the tool. */
interface Change {
  step: string;
  action: "set" | "answer" | "swap" | "drop";
  argument?: string;
  path?: string;
  value?: string;
}

/** What has left for the server, and once that is known, the request for approval that it made. */
interface Sent {
  body: object;
  digest?: string;
  request?: string;
}

/** A plan in the editor. It makes one run at most, under its `key`. */
interface Draft {
  plan: Plan;
  inputs: Record<string, Json>;
  /** Each step and argument whose value the person gave. */
  chosen: string[][];
  key: string;
  /** The request for approval of the plan that this one corrects. */
  replaces?: string;
  sent?: Sent;
  isOver?: boolean;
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
  elements?: { total: number; succeeded: number; in_doubt: number[]; attempts: number[] };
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
}

interface Tool {
  name: string;
  description: string;
  source: string;
  effect: string;
  effectDeclared: boolean;
  inputSchema: { properties?: Record<string, { type?: Json; description?: string }>; required?: string[] };
}

interface Confirmation {
  id: string;
  tool: string;
  reason: string;
  args: Json;
}

interface Checklist {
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

/** What one address of the page shows. `update` hears of each event while it is shown. */
interface Section {
  element: HTMLElement;
  update?: (news: News) => void;
}
