// A LangChain tool's schema, as JSON Schema.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { isInteropZodSchema, isZodSchemaV4 } from "@langchain/core/utils/types";
import { z } from "zod";

export function jsonSchemaOf({ schema }: Pick<StructuredToolInterface, "schema">): unknown {
  try {
    if (isZodSchemaV4(schema)) return z.toJSONSchema(schema as z.ZodType, { io: "input", unrepresentable: "any" });
    return isInteropZodSchema(schema) ? toJsonSchema(schema) : schema;
  } catch {
    return toJsonSchema(schema);
  }
}
