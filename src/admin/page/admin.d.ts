// The JSON of /admin, as docs/admin.md describes it.

interface Access {
  requires_key: boolean;
  has_sign_on: boolean;
  role: "admin" | "person" | null;
  has_config_file: boolean;
  config_file: string | null;
}

interface Overview {
  key: string | null;
  user: string | null;
  is_admin: boolean;
  key_lifetime_ms: number | null;
  may_change_keys: boolean;
  today: string;
  timezone: string | null;
  utc_offset_ms: number;
  has_traffic: boolean;
  models: string[];
  baselines: string[];
  currency: { code: string; per_usd: number } | null;
  trouble: string | null;
}

interface Figures {
  requests: number;
  failed: number;
  estimated_requests: number;
  unpriced_requests: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  baseline_usd?: number;
  priced_baseline_usd?: number;
}

interface Savings {
  total_usd: number;
  marks_usd: number;
  routing_usd: number;
  warming_usd: number;
  warming_cost_usd: number;
}

interface WarmingEstimate {
  is_on: boolean;
  days: number;
  cost_usd: number;
  would_save_usd: number;
}

type Dimension = "model" | "persona" | "workspace" | "user" | "team" | "repository";

interface Share extends Figures {
  name: string | null;
  daily_usd: number[];
}

interface Misses {
  requests: number;
  tokens: number;
  cost_usd: number;
}

interface CacheMiss {
  cause: string;
  is_after_pause: boolean;
  tokens: number;
  cost_usd: number;
}

interface Loop {
  agent: string;
  workspace: string;
  user: string;
  persona: string;
  repeats: number;
  requests: number;
  cost_usd: number;
  last_seen: string;
}

interface Spend {
  days: string[];
  today: Figures;
  this_month: Figures;
  month_forecast_usd: number;
  total: Figures;
  baseline: { model: string; is_exact: boolean } | null;
  by: Record<Dimension, Share[]>;
  saved: Savings;
  cache_misses: (Misses & { cause: string; after_pause: Misses })[];
  loops: Loop[];
  detail_since: string | null;
}

type KeyBudget = "daily_usd" | "weekly_usd" | "monthly_usd" | "total_usd";

interface Budget {
  scope: string;
  budget: KeyBudget | "daily_tokens";
  limit: number;
  spent: number;
  reserved: number;
  left: number;
  renews: string | null;
  runs_out: string | null;
  needed: number | null;
}

interface Caller {
  key: string;
  user: string;
  workspace: string;
  persona: string;
  task: string;
  agent: string;
  team: string;
  repository: string;
}

interface LiveRequest extends Caller {
  id: string;
  age_ms: number;
  route: string;
  model: string;
  phase: "queued" | "sleeping" | "calling" | "answering";
  waiting_for: string | null;
}

interface LiveGroup extends LiveRequest {
  count: number;
}

interface Gauge {
  scope: string;
  limit: "rate" | "tokens_per_minute" | "concurrency";
  size: number;
  left: number;
}

interface WorkspaceUse {
  name: string;
  running: number;
  waiting: number;
  recent_requests: number;
  recent_tokens: number;
  recent_usd: number;
}

interface LiveState {
  provider: string;
  state: "ready" | "resting" | "breaker_open" | "being_probed" | "disabled";
  ready_in_ms: number | null;
  demoted: boolean;
  awaits_probe: boolean;
  limits: Gauge[];
}

interface LiveDeployment extends LiveState {
  id: string;
  weight: number;
}

interface LiveModel extends LiveState {
  name: string;
  deployments: LiveDeployment[];
  workspaces: WorkspaceUse[];
}

interface Live {
  total: number;
  requests: LiveRequest[];
  groups: LiveGroup[];
  phases: Record<LiveRequest["phase"], number>;
  recent_ms: number;
  models: LiveModel[];
}

interface Attempt {
  model: string;
  provider: string;
  outcome: string;
  hedge: boolean;
  started_ms: number;
  waited_ms: number;
  took_ms: number;
  input_tokens: number;
  cached_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  reasoning_tokens: number;
  estimated: boolean;
  error: string | null;
  cost_usd: number | null;
}

interface Routing {
  is_current: boolean;
  conditions: { fact: string; patterns: string[]; value: string | null }[];
  steps: string[];
  chain: string[];
}

type ContextPart = "system" | "tools" | "user" | "assistant" | "results" | "attachments";

interface Causes {
  chain: string[];
  passed_over: { model: string; reason: string; detail: string; text: string }[];
  waited_for: string | null;
  refusal: string | null;
  retry_after_ms: number | null;
  cache_miss: CacheMiss | null;
  loop_repeats: number;
  context: Record<ContextPart, number>;
  unseen_tokens: number;
  results_by_tool: { tool: string; tokens: number; calls: number }[];
}

interface PastRequest extends Caller, Causes {
  conversation: string;
  id: string;
  arrived: string;
  dialect: string;
  asked_model: string;
  route: string;
  streamed: boolean;
  status: number;
  outcome: string;
  finish: string;
  waited_ms: number;
  first_output_ms: number | null;
  took_ms: number;
  cost_usd: number | null;
  stage: string;
  saved: Savings;
  restrictions: string[];
  secrets: string[];
  attempts: Attempt[];
  why: Routing | null;
}

interface RequestPage {
  requests: PastRequest[];
  next: number | null;
  searched_to: string | null;
}

interface Conversation extends Omit<Caller, "task" | "repository"> {
  started: string;
  ended: string;
  length_ms: number;
  requests: number;
  turns: number;
  failed: number;
  unpriced_requests: number;
  largest_input_tokens: number;
  cost_usd: number | null;
}

interface ConversationList {
  rows: Conversation[];
  count: number;
  unpriced_requests: number;
  cost_usd: number;
  median: { cost_usd: number | null; turns: number | null; length_ms: number | null };
  is_cut: boolean;
  is_partial: boolean;
}

interface StoryRow extends Causes {
  id: string;
  arrived: string;
  role: "turn" | "subagent" | "compaction" | "side" | "refresh";
  model: string;
  outcome: string;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}

interface StoryEvent {
  kind:
    "large_input" | "pause" | "cache_miss" | "model_change" | "compaction" | "subagent" | "loop" | "failure";
  request: string;
  text: string;
  cost_usd: number;
}

interface Story {
  conversation: Conversation;
  events: StoryEvent[];
  cost_shares: { part: ContextPart | "output" | "failed" | "other"; tool: string; cost_usd: number }[];
  fullest: string | null;
  unused_tools: { tool: string; tokens: number }[];
  has_earlier: boolean;
  rows: StoryRow[];
}

interface Key extends Record<KeyBudget, number | null> {
  name: string;
  user: string;
  team: string;
  workspace: string;
  models: string[];
  fallbacks: string[];
  tools: string[];
  scopes: string[];
  source: "config" | "issued";
  status: "active" | "expired" | "rotated" | "revoked" | "barred";
  created: string | null;
  revoked: string | null;
  expires: string | null;
  grace_until: string | null;
  last_used: string | null;
}

interface NewKey {
  name: string;
  key: string;
  warnings?: string[];
  fallbacks?: string[];
}

interface AuditEntry {
  time: string;
  actor: string;
  action: string;
  target: string;
  detail: string;
}

interface RedisStatus {
  nodes: number;
  trouble: string | null;
  away_ms: number;
  refuses: boolean;
}

interface Readings {
  overview: Overview;
  spend: Spend;
  warming: WarmingEstimate;
  budgets: { total: number; budgets: Budget[] };
  live: Live;
  requests: RequestPage;
  conversations: ConversationList;
  keys: { keys: Key[]; barred: string[] };
  audit: { rows: AuditEntry[]; is_cut: boolean };
  cluster: { redis: RedisStatus | null };
}

// Chart.js, which index.html loads as a classic script.
declare const Chart: typeof import("chart.js").Chart;
