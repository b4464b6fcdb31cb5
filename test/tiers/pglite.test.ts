// PGlite needs no server, but under jest it is too slow for `npm test`.
import { describe } from "@jest/globals";
import { onPglite } from "../support/backends.js";
import { contract } from "../support/contract.js";

describe("PGlite", () => contract(onPglite));
