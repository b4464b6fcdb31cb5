// A checkpointer that outlives its process.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { MemorySaver } from "@langchain/langgraph";

export class FileSaver extends MemorySaver {
  constructor(path) {
    super();
    if (existsSync(path)) Object.assign(this, deserialize(readFileSync(path)));
    process.on("exit", () => writeFileSync(path, serialize({ storage: this.storage, writes: this.writes })));
  }
}
