// The commands that look at files, and a few that make small changes, with the arguments that are harmless.
import { onlyPrints } from "../../../src/values/shell-options.js";
import type { Reading, Usage } from "./usage.js";

const HEAD: Usage = { options: "-# -qv -n= -c= --lines= --bytes=", rest: "read" };

/** Each alternative starts with three plain characters, so it cannot match every line. */
const WORDS = /^(?:\^|\\b)?\w[\w -]{2}(?![*?{]|\\[?{])/;
const MOST_CONTEXT = 5;

const has = ({ options }: Reading, names: string): boolean => names.split(" ").some((name) => options.has(name));
const valuesOf = ({ options }: Reading, names: string): string[] =>
  names.split(" ").flatMap((name) => options.get(name) ?? []);

const onlyLists = (read: Reading): boolean => has(read, "-l -L -c --files --files-with-matches --count");

/** Whether a search shows only the lines that have some word, and a few around them. */
function showsFewLines(read: Reading): boolean {
  const given = valuesOf(read, "-e --regexp");
  const patterns = (given.length > 0 ? given : read.operands.slice(0, 1)).flatMap((one) => one.split(/[|\n]/));
  const contexts = valuesOf(read, "-A -B -C --after-context --before-context --context");
  return (
    !has(read, "-# -v --invert-match -U --multiline") &&
    patterns.every((pattern) => WORDS.test(pattern)) &&
    contexts.every((lines) => Number(lines) <= MOST_CONTEXT)
  );
}

/** `grep -r` reads hidden files too. With an --exclude, it also reads those that no --include names. */
function mayShowAnyFile(read: Reading): boolean {
  const isOfSource = has(read, "--include") && !has(read, "--exclude");
  return has(read, "-r --recursive") && !onlyLists(read) && !(isOfSource && showsFewLines(read));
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
  searches: mayShowAnyFile,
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
  // Given two folders, it shows the files that both have.
  diff: { options: "-Bbqsuwy -U= --brief --unified[=] --color[=]", first: ["search", "search"] },
  cmp: { options: "-s", first: ["read", "read"] },
  grep: GREP,
  egrep: GREP,
  rg: {
    options: `${SEARCH} -FHINPSUcilnoqsvwx -t= -T= -g=read --type= --type-not= --glob=read --files --smart-case
      --multiline --heading --no-heading --color= --max-depth= --sort=`,
    first: ["text"],
    rest: "read",
    inPlaceOfFirst: ["-e", "--regexp", "--files"],
    searches: (read) => !onlyLists(read) && !showsFewLines(read),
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
