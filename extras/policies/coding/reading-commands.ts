// The commands that look at files, and a few that make small changes, with the arguments that are harmless.
import { onlyPrints } from "../../../src/values/shell-options.js";
import type { Reading, Usage } from "./usage.js";

const HEAD: Usage = { options: "-# -qv -n= -c= --lines= --bytes=", rest: "read" };

const ASKS_FOR_SECRET =
  /key|secret|token|passw|pwd|credential|private|bearer|aws|akia|begin|ssh-|sk[-_]|gh[ops]_|xox|database|_ur[il]|:\/\//i;

/**
 * `grep -r` reads hidden files too. So it must look for a word, and for none that finds keys where it starts at the top
 * of the project, where they lie. This is a best effort.
 */
function sparesSecrets({ options, operands }: Reading): boolean {
  const has = (...names: string[]): boolean => names.some((name) => options.has(name));
  if (!has("-r", "--recursive") || has("-l", "-L", "--files-with-matches", "--include")) return true;
  const given = [...(options.get("-e") ?? []), ...(options.get("--regexp") ?? [])];
  const [patterns, paths] = given.length ? [given, operands] : [operands.slice(0, 1), operands.slice(1)];
  const isBelowTop = paths.length > 0 && paths.every((path) => /^(?:\.\/)?\w/.test(path));
  const isWord = (pattern: string): boolean =>
    /[a-z]{2}/i.test(pattern.replace(/\[[^\]]*\]+|\\\w|.\\?[*?{]/g, " ")) &&
    (isBelowTop || !ASKS_FOR_SECRET.test(pattern));
  return !has("-v", "--invert-match") && patterns.flatMap((pattern) => pattern.split(/\\?\||\n/)).every(isWord);
}

const SEARCH = `-e=text -A= -B= -C= -m= --regexp=text --after-context= --before-context= --context= --max-count=
  --line-number --ignore-case --word-regexp --fixed-strings --invert-match --count --files-with-matches
  --only-matching --with-filename --no-filename --quiet`;

const GREP: Usage = {
  options: `${SEARCH} -# -EFPHILabchilnoqrsvwx --recursive --extended-regexp --color[=] --include=read --exclude=
    --exclude-dir= --binary-files=`,
  first: ["text"],
  rest: "read",
  inPlaceOfFirst: ["-e", "--regexp"],
  provided: sparesSecrets,
};

export const READING_COMMANDS: Readonly<Record<string, Usage>> = {
  pwd: {},
  true: {},
  whoami: {},
  date: { options: "-u", first: [/^\+/] },
  uname: { options: "-amrs" },
  which: { options: "-a", rest: /^[\w.+-]+$/ },
  "command -v": { rest: /^[\w.+-]+$/ },
  echo: { options: "-ne --- ----", rest: "text" },
  cd: { first: ["enter"], provided: ({ operands }) => operands.length === 1 && operands[0] !== "-" },

  ls: { options: "-1AFGRSadhilprst --all --color[=] --group-directories-first", rest: "name" },
  tree: { options: "-adfiF -L= -I= -P= --dirsfirst --gitignore --noreport --prune", rest: "name" },
  find: {
    options: `-name= -iname= -path= -ipath= -regex= -type= -maxdepth= -mindepth= -size= -mtime= -mmin= -newer=
      -not -o -or -a -and -empty -prune -print -print0`,
    oneDash: true,
    rest: "name",
  },
  du: { options: "-achkms -d= --max-depth=", rest: "name" },
  stat: { options: "-c= --format=", rest: "name" },
  wc: { options: "-clmw", rest: "name" },
  file: { options: "-bi", rest: "name" },

  cat: { options: "-Abensvt", rest: "read" },
  head: HEAD,
  tail: HEAD,
  nl: { options: "-b= -w= -v=", rest: "read" },
  diff: { options: "-Bbqsuwy -U= --brief --unified[=] --color[=]", first: ["read", "read"] },
  cmp: { options: "-s", first: ["read", "read"] },
  grep: GREP,
  egrep: GREP,
  rg: {
    options: `${SEARCH} -FHINPSUcilnoqsvwx -t= -T= -g=read --type= --type-not= --glob=read --files --smart-case
      --multiline --heading --no-heading --color= --max-depth= --sort=`,
    first: ["text"],
    rest: "read",
    inPlaceOfFirst: ["-e", "--regexp", "--files"],
    heedsIgnores: true,
  },
  sed: { options: "-nEr", first: [onlyPrints], rest: "read" },
  awk: {
    options: "-F=text",
    first: [/^(?:NR ?[<>=]=? ?\d+(?: ?&& ?NR ?[<>=]=? ?\d+)?)? ?(?:\{ ?print(?:,? ?(?:\$\d+|\$NF|NR))* ?\})?$/],
    rest: "read",
  },
  // Its "env" and "$ENV" show the environment, and "import" and "include" read other files.
  jq: {
    options: "-CMScers --raw-output --compact-output",
    first: [/^(?![^]*(?:env|\$|import|include|module))/],
    rest: "read",
  },
  sort: { options: "-Vfhnru -k= -t=text", rest: "read" },
  uniq: { options: "-cdiu", first: ["read"] },
  cut: { options: "-c= -f= -d=text", rest: "read" },
  tr: { options: "-cds", first: ["text", "text"] },

  mkdir: { options: "-p", rest: "enter" },
  touch: { rest: "write" },
  tee: { options: "-a", rest: "write" },
};
