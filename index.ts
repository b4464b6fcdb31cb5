/**
 * What is exported here is kept in every later release. Start with {@link LineageMemory}, {@link GatedTool} and
 * {@link lineageMiddleware}.
 *
 * @module memlineage
 */

// The memory
export type { ScopeFunction, ScopedConfig } from "./memory/runs/scope.js";
export type { ChatModel } from "./memory/ask-model.js";
export { LineageMemory } from "./memory/lineage-memory.js";
export { ModelClassifier } from "./memory/model-classifier.js";
export type { LineageMemoryOptions, ReceiversOption } from "./memory/options.js";
export type { PendingCalls, PendingResult, PendingRunOptions } from "./memory/queue.js";
export type { RetrieverOptions } from "./memory/retriever.js";
export type { LineageStore, SearchOptions } from "./memory/store.js";
export type { Timeouts } from "./src/deadline.js";
export { LineageError, type LineageErrorCode } from "./src/errors.js";
export type { Audience, Binds, Flag } from "./src/ledger/entry/content.js";
export type { EntryKind, Parent, SourceKind } from "./src/ledger/entry/entry.js";
export type { Label } from "./src/ledger/entry/label.js";
export type { Signer } from "./src/ledger/keys/ed25519.js";
export type { Secret } from "./src/ledger/keys/secret.js";
export type { Loss } from "./src/ledger/log/failover.js";
export type { ConsistencyProof, InclusionProof } from "./src/ledger/log/prove.js";
export type { Verification } from "./src/ledger/log/verify-store.js";
export type { PinStore } from "./src/ledger/storage/pin-store.js";
export type { PostgresClient, PostgresPool } from "./src/ledger/storage/postgres/client.js";
export type { Problem } from "./src/ledger/view/check-entry.js";
export type { Embedder, IndexOptions } from "./src/session/memories/embedding.js";
export { signSeeds, type Seed } from "./src/session/memories/seeds.js";
export type { StoreOptions, TtlOptions } from "./src/session/options.js";
export type { LineageItem, Provenance } from "./src/session/store/item.js";
export type { Merged, MergeOptions } from "./src/session/store/merge.js";
export type { RememberOptions } from "./src/session/store/remember.js";
export type { Attributes, TelemetryOptions } from "./src/session/telemetry.js";

// The gate, and how it is wired
export type { RecallOption } from "./callbacks/auto-recall.js";
export { LineageCallbackHandler, type LineageCallbackHandlerOptions } from "./callbacks/handler.js";
export { lineageMiddleware, type LineageMiddlewareOptions } from "./callbacks/middleware.js";
export { forLangGraphServer } from "./callbacks/server.js";
export { TRUST_ORDER_PROMPT } from "./callbacks/trust-order.js";
export type { Tools, WiringOptions } from "./callbacks/wiring.js";
export type { Approve, ReviewDecision, ReviewRequest } from "./src/gate/answers.js";
export type { CommandPrefix } from "./src/gate/commands.js";
export type { Decision, Held, HoldReason, Looked, Repair, TrailStep } from "./src/gate/decision.js";
export type { Limit, LimitScope } from "./src/gate/limits.js";
export type { Check, CheckedCall, EarlierCall, Ruling } from "./src/gate/operators-check.js";
export type {
  ArgumentName,
  ArgumentPolicies,
  ArgumentPolicy,
  GateOptions,
  Recheck,
  ScalarOf,
} from "./src/gate/options.js";
export type { ArgumentRule, OnUntrusted, Role } from "./src/gate/policy.js";
export type { Wording } from "./src/gate/question.js";
export type { ConfirmWith } from "./src/gate/yes.js";
export type { DecisionRecord } from "./src/session/records/decisions.js";
export type { Endorsed, Endorsement } from "./src/session/records/endorsements.js";
export type { ShownBy } from "./src/session/records/questions.js";
export type { UnvouchedValue } from "./src/session/unvouched.js";
export type { Attributor } from "./src/trust/attribution.js";
export { markUntrusted } from "./src/trust/marks.js";
export type { RecordFunction, SourceCall, SourceOptions, Sources, Trust } from "./src/trust/sources.js";
export type { CustomType, TypeName, ValueType } from "./src/values/value.js";
export { GatedTool, type ArgumentsOf, type GatedToolOptions, type ResultOf } from "./tools/gated-tool.js";
export type { GateTable } from "./tools/table.js";

// The operator's tools
export { doctor, type Diagnosis, type DoctorOptions } from "./extras/doctor/doctor.js";
export type { Finding, FindingCode } from "./extras/doctor/finding.js";
export type { ImportOptions, ImportProgress } from "./src/operate/import/import.js";
export type { ImportedItem, PlanOptions } from "./src/operate/import/plan.js";
export type { SourceStore } from "./src/operate/import/sources.js";
export type { Audit } from "./src/operate/monitor/audit.js";
export type { Canaries, CanaryAgent, CanaryOptions, CanaryResult } from "./src/operate/monitor/canaries.js";
export type { Alert, Drift, DriftOptions, DriftReport } from "./src/operate/monitor/drift.js";
export type { AuditEvent } from "./src/operate/monitor/events.js";
export type { Events, LineageEvent } from "./src/operate/monitor/listeners.js";
export type { EntryRecord, LogQuery } from "./src/operate/records.js";
export { EmbeddingClassifier, type EmbeddingClassifierOptions } from "./src/operate/screen/embedding-classifier.js";
export type { Quarantine, Review, ReviewOptions } from "./src/operate/screen/quarantine.js";
export type { Readers, ReleaseOptions } from "./src/operate/screen/readers.js";
export { safeMarkdown, type SafeMarkdownOptions } from "./src/operate/screen/safe-markdown.js";
export type { Classifier } from "./src/operate/screen/screen.js";
export { verifyBundle } from "./src/operate/transfer/bundle.js";
export type { BundleOptions, BundleVerification } from "./src/operate/transfer/read-bundle.js";
export type { Transfer } from "./src/operate/transfer/transfer.js";
export type { ErasureReport, MemoryAddress } from "./src/operate/undo/erase-memory.js";
export type { EraseOptions } from "./src/operate/undo/erase.js";
export type { Suspect } from "./src/operate/undo/impact.js";
export type { KeyRecord, Keys } from "./src/operate/undo/keys.js";
export type { ImpactReport, Lineage, UndoOptions } from "./src/operate/undo/lineage.js";
export type { RetentionOptions } from "./src/operate/undo/retention.js";
export type { Endorsements } from "./src/operate/waiting/endorsements.js";
export type { Pending, PendingAnswer, PendingCall, PendingScope } from "./src/operate/waiting/pending.js";
