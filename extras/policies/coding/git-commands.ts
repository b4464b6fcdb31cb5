// Git's everyday verbs. None of these sends anything, discards work, rewrites history or brings in a stranger's files.
import type { Reading, Usage } from "./usage.js";

const BRANCH = /^\w[\w./-]*$/;
/** Another branch may be a stranger's, and its hooks and scripts would come with it. */
export const OWN_BRANCH = /^(?:(?:origin\/)?(?:main|master|develop|trunk)|HEAD)$/;

/** An earlier fetch may have brought in a stranger's commits, and the names of their branches. */
function leavesOwnBranch({ options, revisions }: Reading): boolean {
  const ends = revisions.flatMap((revision) => revision.split(":", 1)[0]!.split(/\.{2,3}/));
  const formats = ["--format", "--pretty"].flatMap((name) => options.get(name) ?? []);
  return (
    ["--all", "--decorate"].some((name) => options.has(name)) ||
    formats.some((format) => /%[-+ ]?[dD(]/.test(format)) ||
    !ends.every((end) => /^\.?$/.test(end) || OWN_BRANCH.test(end.replace(/[~^][~^\d]*$/, "")))
  );
}

const history = (options: string): Usage => ({ options, rest: "revision", fetches: leavesOwnBranch });
const always = (): boolean => true;

const DIFF = `-bpsw -U[=] -M[=] --patch --no-patch --stat[=] --shortstat --numstat --summary --name-only --name-status
  --unified[=] --diff-filter= --word-diff[=] --color[=] --no-color --ignore-all-space --no-ext-diff --check`;
const LOG = `${DIFF} -# -i -n= -S=text -G=text --oneline --graph --decorate[=] --all --follow --reverse --merges
  --no-merges --first-parent --abbrev-commit --max-count= --since= --until= --after= --before= --author= --grep=text
  --pretty[=] --format[=] --date=`;

/** With `create`, the operand is where the new branch starts. A hook runs after either. */
function switching(create: string): Usage {
  return {
    options: `-q ${create}=`,
    first: [OWN_BRANCH],
    provided: ({ options, operands }) => options.has(create) || operands.length > 0,
    runs: "scripts",
  };
}

const STASH: Usage = { options: "-qu -m=text --include-untracked --message=text", heedsIgnores: true };
const UNSTASH: Usage = { options: "-q", first: [/^stash@\{\d+\}$/] };

export const GIT_COMMANDS: Readonly<Record<string, Usage>> = {
  "git --version": {},
  "git status": { options: "-bs -u[=] --short --branch --porcelain[=] --untracked-files[=] --ignored", rest: "name" },
  "git diff": history(`${DIFF} --cached --staged --quiet --exit-code --merge-base`),
  "git log": history(LOG),
  "git show": history(LOG),
  "git shortlog": history("-ens --all --no-merges --since="),
  "git reflog": { options: "-# -n= --oneline", fetches: always },
  "git blame": {
    ...history("-CMelsw -L=text --date= --porcelain"),
    // With no "--", its last operand is the file.
    fetches: (read) => leavesOwnBranch({ ...read, revisions: read.revisions.slice(0, read.operands.length - 1) }),
  },
  "git grep": {
    options: "-EFIPchilnvw -e=text -A= -B= -C= --line-number --ignore-case --name-only",
    first: ["text"],
    rest: "revision",
    inPlaceOfFirst: ["-e"],
    fetches: leavesOwnBranch,
  },
  "git ls-files": { options: "-cdmo --cached --modified --others --exclude-standard", rest: "name" },
  "git ls-tree": history("-r --name-only"),
  "git rev-parse": {
    options: "--abbrev-ref --short[=] --show-toplevel --verify --is-inside-work-tree",
    rest: "revision",
  },
  "git rev-list": { options: "-n= --count --left-right", rest: "revision" },
  "git merge-base": { options: "--is-ancestor", rest: "revision" },
  "git describe": { options: "--tags --always --dirty --abbrev[=]", fetches: always },
  "git branch": {
    options: "-arv --all --remotes --list --show-current --merged --contains= --sort=",
    first: [BRANCH],
    fetches: ({ options }) => !options.has("--show-current"),
  },
  "git tag": { options: "-l --list --sort=", fetches: always },
  "git remote": { options: "-v" },
  "git fetch": { options: "-q --all", first: [/^(?:origin|upstream)$/, OWN_BRANCH], fetches: always },

  "git add": { options: "-ANuv --all --update", rest: "revision", heedsIgnores: true },
  "git restore --staged": { rest: "revision" },
  "git reset HEAD": { options: "-q", rest: "revision" },
  // A hook may run the tests.
  "git commit": { options: "-aqs -m=text --all --message=text --signoff", rest: "revision", runs: "code" },
  "git checkout": switching("-b"),
  "git switch": switching("-c"),
  "git stash": STASH,
  "git stash push": { ...STASH, rest: "revision" },
  "git stash list": {},
  "git stash show": { ...UNSTASH, options: DIFF },
  "git stash pop": UNSTASH,
  "git stash apply": UNSTASH,
};
