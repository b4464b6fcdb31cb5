import { Auth, HTTPException } from "@langchain/langgraph-sdk/auth";

// Check a real token here.
const USERS = new Map([
  ["Bearer anns-token", { identity: "ann", tenant_id: "acme", permissions: [] }],
  ["Bearer bens-token", { identity: "ben", tenant_id: "acme", permissions: [] }],
]);

export const auth = new Auth()
  .authenticate((request) => {
    const user = USERS.get(request.headers.get("authorization"));
    if (!user) throw new HTTPException(401, { message: "Unknown token." });
    return user;
  })
  // Each user reaches their own threads only.
  .on("threads", ({ value, user }) => {
    if ("metadata" in value) value.metadata = { ...value.metadata, owner: user.identity };
    return { owner: user.identity };
  });
