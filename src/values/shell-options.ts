// The arguments that make a well-known program write a file, or run another program. No such list is complete. It is a
// net under an `allow` that names a program and forgets them; the coding policy lists what is harmless instead.
import { posix } from "node:path";
import type { ShellWord } from "./shell.js";

const PACKAGE_MANAGER =
  "--script-shell --node-options --prefix --dir --cwd --userconfig --globalconfig --git --registry --logs-dir --call --package --pnpmfile --use-yarnrc -C";

/** By program, or by a program and one of its verbs. "-x" also counts in a bundle, and "--name" when it is cut short. */
const ACTING_OPTIONS: Readonly<Record<string, string>> = {
  git: "--output --output-directory --ext-diff --exec --upload-pack --receive-pack --template --help",
  "git archive": "-o --remote",
  "git bisect": "run",
  "git clone": "-u -c --config --separate-git-dir",
  "git difftool": "-x -t --extcmd --tool",
  "git format-patch": "-o",
  "git grep": "-O --open-files-in-pager",
  "git ls-remote": "-u",
  "git rebase": "-x",
  "git submodule": "foreach",
  ack: "--pager --output --ackrc",
  ag: "--pager",
  base64: "-o --output",
  bat: "--pager",
  cargo: "-Z --config --manifest-path --target-dir",
  curl: "-o -O -K -D -c --output --remote-name --remote-name-all --config --dump-header --cookie-jar --trace --trace-ascii",
  date: "-s --set",
  fd: "-x -X --exec --exec-batch",
  file: "-C --compile",
  less: "-o -O -k --log-file --LOG-FILE --lesskey-file --lesskey-src",
  make: "-f -C -E --file --makefile --directory --eval",
  man: "-P -H -C --pager --html --config-file",
  npm: PACKAGE_MANAGER,
  pnpm: PACKAGE_MANAGER,
  yarn: PACKAGE_MANAGER,
  printf: "-v",
  rg: "--pre --hostname-bin --search-zip -z",
  rsync: "-e --rsh --rsync-path",
  sed: "-i -I -f --in-place --file",
  sort: "-o -T --output --compress-program --temporary-directory",
  tar: "-I -F --to-command --checkpoint-action --use-compress-program --info-script --new-volume-script --rsh-command",
  tree: "-o -R",
  wget: "-O -o -a -e -P --output-document --output-file --append-output --execute --directory-prefix --use-askpass",
  yq: "-i -s --inplace --split-exp",
  zip: "-T --unzip-command",
};

/** For programs that do not read their arguments as options. */
const ACTING_WORDS: Readonly<Record<string, RegExp>> = {
  find: /^-(?:exec|execdir|ok|okdir|delete|fls|fprint|fprint0|fprintf)$/,
  go: /^--?(?:test\.)?(?:C|exec|toolexec|vettool|o|overlay|trace|\w*(?:flags|file|dir))(?:=|$)/,
  awk: /\b(?:system|getline)\b|\bprintf?\b[^]*[>|]|@|^-[^Fv]/,
  make: /^[^-][^=]*=/,
};
const OTHER_NAMES: Readonly<Record<string, string>> = { gawk: "awk", mawk: "awk", gsed: "sed", fdfind: "fd" };

/** The second operand of these is a file that they write. */
const WITH_OUTPUT = ["uniq", "xxd"];

const ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\\n[]|\\.)*/)`;
const SUBSTITUTION = String.raw`s/(?:[^/\\\n[]|\\.|\[\^?[^/\\\n[\]]+\])*/(?:[^/\\\n]|\\.)*/[gip\d]*`;
const STEP = String.raw`(?:${ADDRESS}(?:,(?:${ADDRESS}|\+\d+))?)?(?:[pdq=]|${SUBSTITUTION})`;
const PRINTING_SCRIPT = new RegExp(String.raw`^${STEP}(?:; ?${STEP})*;?$`);

/** Whether a script of sed does no more than choose lines and replace text in them. Its "w" writes, and its "e" runs. */
export function onlyPrints(script: string): boolean {
  return PRINTING_SCRIPT.test(script);
}

/** The places, among a command's words, of those that make it write or run something. */
export function actingWordsIn(words: readonly ShellWord[]): number[] {
  const values = words.map(({ value }) => value);
  const written = posix.basename(values[0]!);
  const program = entryIn(OTHER_NAMES, written) ?? written;
  const operands = [...values.keys()].filter((at) => at > 0 && !/^-./.test(values[at]!));
  const names = [program, `${program} ${values[operands[0] ?? -1]}`];
  const options = names.flatMap((name) => entryIn(ACTING_OPTIONS, name)?.split(" ") ?? []);
  const acting = entryIn(ACTING_WORDS, program);
  const acts = ({ value, isPattern }: ShellWord, at: number): boolean => {
    // The first word after tar is a bundle, with a dash or without.
    const spelled = program === "tar" && at === 1 ? value.replace(/^(?!-)/, "-") : value;
    if (options.some((option) => isSpellingOf(option, spelled)) || acting?.test(value)) return true;
    // A file may be called "--output=x".
    if (isPattern && /^(?:-[\w-]*)?[*?[]/.test(value) && (options.length > 0 || acting)) return true;
    if (program === "git") return at < (operands[0] ?? Infinity) && !/^(?:--no-pager|-P|--version)$/.test(value);
    if (program === "sed") return at === operands[0] ? !onlyPrints(value) : isUnreadScript(values, at);
    return WITH_OUTPUT.includes(program) && (isPattern || operands.filter(isNoCount).indexOf(at) > 0);
  };
  const isNoCount = (at: number): boolean => !/^-[fswlcg]$/.test(values[at - 1]!) || !/^\d+$/.test(values[at]!);
  return [...words.keys()].filter((at) => at > 0 && acts(words[at]!, at));
}

/** Any option of sed but these may hide a script, or take the word that would be taken for it. */
function isUnreadScript(values: readonly string[], at: number): boolean {
  if (/^-[nErsuz]*e$/.test(values[at - 1]!)) return !onlyPrints(values[at]!);
  return /^-./.test(values[at]!) && !/^-[nErsuz]*e?$|^--(?:quiet|silent|regexp-extended)$/.test(values[at]!);
}

/** Parsers differ in what they take for an option, so a word counts if any of them might. */
function isSpellingOf(option: string, word: string): boolean {
  if (!option.startsWith("-") || !word.startsWith("-")) return option === word;
  const written = word.split("=", 1)[0]!;
  if (!option.startsWith("--")) return /^-[^-]/.test(word) ? written.includes(option[1]!) : written === `-${option}`;
  // As in "-script-shell", "--scriptShell", "--config.script-shell", "--@scope:registry" and "--no-no-script-shell".
  const name = lettersOf(written.replace(/^-+(?:.*[.:])?(?:no-no-)*/, ""));
  return name.length > (word.startsWith("--") ? 0 : 1) && lettersOf(option).startsWith(name);
}

function lettersOf(name: string): string {
  return name.replace(/[-_]/g, "").toLowerCase();
}

function entryIn<Value>(table: Readonly<Record<string, Value>>, name: string): Value | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
