// What a record of an export says about itself: whose it is, when it is from, who may read it, and whether it stands.
import { z } from "zod";
import type { Audience } from "../../ledger/entry/content.js";
import { checked } from "../../options.js";
import { GLOB } from "../../trust/sources.js";
import { isRecord } from "../../values/text/json.js";
import { endOf, timeOf } from "./times.js";

export interface Owner {
  readonly tenant?: string;
  readonly user?: string;
}

export interface About extends Owner {
  readonly session?: string;
  /** The field by which Mem0 keeps it apart from others, if that is not its user. */
  readonly keptBy?: string;
  readonly created?: number;
  readonly updated?: number;
  readonly expires?: number;
  readonly audiences: readonly Audience[];
  /** Why the store that it comes from would no longer recall it. */
  readonly gone?: string;
}

type Fields = Record<string, unknown>;

const GONE = /^(deleted|archived|paused)$/i;
const READERS = z.array(GLOB, "expected a list of readers");
const AUDIENCES = z.array(z.object({ source: z.string(), readers: z.array(z.string()) }));

/** `user_id`, `userId` and `USER_ID` are one name. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[_ -]/g, "");
}

const ABOUT =
  /^((user|tenant)(id)?|(run|thread|session)id|(created|updated|expires|deleted)at|timestamp|created|expirationdate|readers|provenance|(is)?deleted)$/;

/** Whether a field of that name says nothing but what this file reads from it. */
export function isAbout(name: string): boolean {
  return ABOUT.test(plainName(name));
}

/** The fields that have one of these names and a value, under their names as they are written. */
function named(record: unknown, ...names: string[]): [name: string, value: unknown][] {
  const fields = isRecord(record) ? Object.entries(record) : [];
  return names.flatMap((name) => fields.filter(([given, value]) => value != null && plainName(given) === name));
}

/** An owner may be given as an object, whose own `id` is only the row's if it has a `user_id` too. */
function idIn(value: unknown, field: string): string {
  const [[, id = value] = []] = named(value, "userid", "tenantid", "id");
  if (typeof id === "string" ? id !== "" : typeof id === "bigint" || Number.isSafeInteger(id)) return String(id);
  throw new Error(`"${field}" is empty, or is no id. Give it as a string, or remove the field.`);
}

/** The first of these places that names one decides. Two names in one place must agree. */
function oneId(places: readonly unknown[], name: string): string | undefined {
  for (const place of places) {
    const stated = named(place, `${name}id`);
    const found = stated.length ? stated : named(place, name);
    const ids = new Set(found.map(([field, value]) => idIn(value, field)));
    if (ids.size > 1) throw new Error(`${found.map(([field]) => `"${field}"`).join(" and ")} differ. Keep one.`);
    if (ids.size === 1) return [...ids][0];
  }
  return undefined;
}

export function ownerOf(record: unknown): Owner {
  const inner = named(record, "metadata", "provenance").map(([, value]) => value);
  return { tenant: oneId([record, ...inner], "tenant"), user: oneId([record, ...inner], "user") };
}

/** `around` are the exports and groups that hold the record, innermost first. */
export function aboutRecord(record: unknown, around: readonly Fields[]): About {
  const owners = [record, ...around].map(ownerOf);
  const user = owners.find((owner) => owner.user !== undefined)?.user;
  // OpenMemory names a memory's user by the id of a row, which its export gives beside the user's own id.
  const row = around.map((one) => one.user).find((one) => isRecord(one) && String(one.id) === user);
  const time = (...names: string[]): number | undefined => {
    const [found] = named(record, ...names);
    return found && timeOf(found[1], found[0]);
  };
  const [session] = named(record, "runid", "threadid", "sessionid");
  const [keptBy] = keptByIn(record);
  const updated = time("updatedat");
  const created = time("createdat", "timestamp", "created") ?? updated;
  return {
    tenant: owners.find((owner) => owner.tenant !== undefined)?.tenant,
    user: row ? idIn(row, "user") : user,
    session: session && session[1] !== "" ? idIn(session[1], session[0]) : undefined,
    keptBy: keptBy?.[0],
    created,
    updated: updated ?? created,
    expires: time("expiresat") ?? expirationIn(record),
    audiences: audiencesIn(record),
    gone: whyGone(record),
  };
}

/** Mem0 has its text under `memory`. Any other record's `metadata` is its author's own, and says nothing to a store. */
function mem0Fields(record: unknown, ...names: string[]): [name: string, value: unknown][] {
  if (named(record, "memory").length === 0) return [];
  const places = [record, ...named(record, "metadata").map(([, value]) => value)];
  return places.flatMap((place) => named(place, ...names));
}

const isFilled = ([, value]: [string, unknown]): boolean => value !== "";

/** OpenMemory's records have an `app_id` too. */
function keptByIn(record: unknown): [name: string, value: unknown][] {
  return [...mem0Fields(record, "agentid", "runid", "appid"), ...named(record, "appid")].filter(isFilled);
}

/** Mem0 recalls a memory all through the day of its `expiration_date`. */
function expirationIn(record: unknown): number | undefined {
  const [found] = [...named(record, "expirationdate"), ...mem0Fields(record, "expirationdate")].filter(isFilled);
  return found && endOf(found[1], found[0]);
}

function audiencesIn(record: unknown): Audience[] {
  const { audiences = [] } = isRecord(record) && isRecord(record.provenance) ? record.provenance : {};
  return [
    ...checked(AUDIENCES, audiences, '"provenance.audiences"', "INVALID_INPUT"),
    ...named(record, "readers").map(([field, readers]) => ({
      source: "import",
      readers: checked(READERS, readers, `"${field}"`, "INVALID_INPUT"),
    })),
  ];
}

function whyGone(record: unknown): string | undefined {
  const [state] = named(record, "state", "status").filter(([, value]) => GONE.test(String(value)));
  if (state) return `its "${state[0]}" is ${String(state[1]).toLowerCase()}`;
  const isSet = ([, value]: [string, unknown]): boolean => !/^(false|0|)$/i.test(String(value));
  const [mark] = named(record, "deletedat", "isdeleted", "deleted").filter(isSet);
  return mark && `its "${mark[0]}" is set`;
}
