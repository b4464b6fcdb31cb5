// What the viewer's page can ask for: `POST /api/<name>`, with a `Question` as the body.
import type { DriftReport } from "../../src/operate/monitor/drift.js";
import { tenantsOf } from "../io/store.js";
import type { Question } from "./reading/question.js";
import { entry } from "./routes/entry.js";
import { impact, revoke, revokeEndorsement, suspects } from "./routes/impact.js";
import { actions, approveCall, decisions, endorsements, questions, queue, rejectCall } from "./routes/lists.js";
import { limits } from "./routes/limits.js";
import { memories, search } from "./routes/memories.js";
import { overview } from "./routes/overview.js";
import { inForce, policy } from "./routes/policy.js";
import { reject, release, waiting } from "./routes/quarantine.js";
import { problems, status, verify } from "./routes/status.js";
import type { Viewed } from "./reading/viewed.js";

export const ROUTES = {
  tenants: ({ memory }: Viewed): Promise<string[]> => tenantsOf(memory),
  drift: ({ memory }: Viewed, { tenant }: Question): Promise<DriftReport> => memory.drift.report({ tenant }),
  canAct: async ({ canAct }: Viewed): Promise<boolean> => canAct,
  status,
  verify,
  problems,
  overview,
  decisions,
  questions,
  queue,
  endorsements,
  actions,
  memories,
  search,
  entry,
  waiting,
  suspects,
  impact,
  limits,
  inForce,
  policy,
  // Only these write to the store.
  approveCall,
  rejectCall,
  release,
  reject,
  revoke,
  revokeEndorsement,
};

export type Api = typeof ROUTES;
