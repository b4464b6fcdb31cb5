// Email addresses.
import { ADJOINING, endsValue, INNER, matchAt, matchesOf, startsValue } from "./edges.js";
import { lowerCase } from "./fold.js";
import { canonicalHost, HOST, withoutNextSentence } from "./host.js";
import type { Reading, Sighting } from "./value.js";

/** Read backwards from the "@". Like a label of a host, it keeps to one side of ADJOINING. */
const LOCAL = new RegExp(
  `(?<=(${INNER}(?:${INNER}|[.+'’&%~-]){0,63}|(?:(?=[\\p{L}\\p{M}])[${ADJOINING}]){1,64}))`,
  "uy",
);
const DOMAIN = new RegExp(HOST, "uy");

/** In "a=b@acme.com" the sign may be part of the address, unless what stands before it is plainly a label. */
const GLUED = /(?<=[\p{L}\p{N}][=!#$?])(?<!\b(?:to|from|b?cc|e?mail|recipient|user)=)/iuy;

export function emailsIn(text: string): Sighting[] {
  const sightings: Sighting[] = [];
  for (const { index: at } of matchesOf(/@/g, text)) {
    const written = matchAt(DOMAIN, text, at + 1)?.[0];
    const local = written && matchAt(LOCAL, text, at)?.[1];
    if (!local) continue;
    const domain = withoutNextSentence(written);
    const start = at - local.length;
    const end = at + 1 + domain.length;
    if (!startsValue(text, start) || !endsValue(text, end) || matchAt(GLUED, text, start)) continue;
    const host = canonicalHost(domain);
    if (host) sightings.push({ start, end, found: ["email", `${lowerCase(local)}@${host}`] });
  }
  return sightings;
}

export function readEmail(text: string): Reading | undefined {
  const [first] = emailsIn(text);
  if (first?.start !== 0 || first.end !== text.length) return undefined;
  return { canonical: first.found[1], lookups: [{ like: first.found }] };
}
