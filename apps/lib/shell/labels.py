"""Naming what a command line ran: `go test`, `git push`, `make lint`, `gh pr create`.

A label has a program's name and, for programs known to take them, its subcommand or task. It has no other argument.
"""

import re

from apps.lib.shell.syntax import Command, commands_of
from apps.lib.shell.wrappers import SHELLS, after_options, program_of

JOINER = " + "
MOST_JOINED = 3

# Programs with subcommands or tasks, and those of their options that take the next word as their value.
_WITH_SUBCOMMANDS = {
    "git": "-C -c --git-dir --work-tree",
    "go": "-C",
    "gh glab": "-R --repo",
    "make gmake": "-C -f -I -j -l -o --directory --file",
    "just task rake mise nox tox": "-C -d -f -t --cd --dir --justfile --working-directory",
    "npm": "-C -w --prefix --workspace",
    "pnpm yarn bun deno": "-C -F --cwd --dir --filter",
    "cargo rustup": "-C -Z --config --manifest-path",
    "mvn mvnw gradle gradlew sbt": "-f -p -P -pl -s -T -x --project-dir",
    "docker podman docker-compose": "-f -H -p --context --env-file --file --host --profile --project-name",
    "kubectl helm": "-n --context --kubeconfig --namespace",
    "aws gcloud az": "--output --profile --project --region",
    "pip pipx uv poetry pdm hatch conda": "--directory --project",
    "coverage ruff pre-commit manage.py django-admin alembic": "",
    "apt apt-get apk dnf brew gem bundle rails composer artisan mix dotnet swift flutter dart zig bazel": "",
    "terraform tofu pulumi systemctl golangci-lint biome playwright prisma next vite turbo nx ng jj hg svn": "",
}
_VALUED_OPTIONS = {name: options.split() for names, options in _WITH_SUBCOMMANDS.items() for name in names.split()}
# Subcommands that say little without the word after them.
_GROUP = re.compile(
    r"""(?:npm|pnpm|yarn|bun|mise|hatch|turbo)\ run(?:-script)? | deno\ task | go\ (?:mod|tool|work) | uv\ (?:pip|tool)
    | git\ (?:worktree|submodule|lfs) | (?:docker|podman)\ (?:compose|buildx|container|image|network|system|volume)
    | (?:gh|glab)\ (?:pr|mr|issue|run|ci|repo|release|workflow|auth|search|label) | (?:aws|gcloud|az)\ \S+""",
    re.VERBOSE,
)
_INTERPRETERS = SHELLS | {"python", "node", "tsx", "ts-node", "ruby", "perl", "php"}
_PROGRAM = re.compile(r"[A-Za-z0-9_][\w.+-]{0,39}", re.ASCII)
_SUBCOMMAND = re.compile(r":?[A-Za-z][\w:-]{0,39}", re.ASCII)
_SCRIPT = re.compile(r"[\w.-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|php|ps1)|artisan", re.ASCII)
_ONE_OFF = re.compile(r"\d{3}(?!sum)|(?:\d+\D+){3}")
_TEMPORARY = re.compile(r"(?:/private)?/(?:tmp|var/(?:tmp|folders))/|\$\{?(?:te?mp|TE?MP)")

# What a line does on the way to its work, from the least telling to the most.
_ASIDES = [
    "cd,pushd,popd,echo,printf,sleep,true,false,exit,return,set,source,trap,wait,read,test,break,continue,shift,umask",
    "pwd,date,which,command,type,mkdir,mktemp,touch,chmod,tee,env,printenv,basename,dirname,seq,kill,less,base64",
    "ls,cat,head,tail,nl,wc,sort,uniq,cut,tr,sed,awk,jq,yq,grep,egrep,rg,find,fd,tree,stat,file,diff,comm,du,xxd,od",
    "git status,git diff,git log,git show,git branch,git rev-parse,git remote,git ls-files,git merge-base,git config",
    "rm,rmdir,cp,mv,ln,git add,git rm,git mv,git stash",
]
_RANKS = {name: rank for rank, names in enumerate(_ASIDES) for name in names.split(",")}
_WORK = len(_ASIDES)


def label_of(line: str) -> str:
    """Name the work of a command line, or return nothing if it has no program that can be named.

    `cd api && go test ./... | tail` is `go test`. Several pieces of work are joined: `git commit + git push`.
    """
    ranked: dict[int, list[str]] = {}
    for command in commands_of(line):
        name = name_of(command)
        if name:
            ranked.setdefault(_rank(command, name), []).append(name)
    if not ranked:
        return ""
    best = max(ranked)
    names = list(dict.fromkeys(ranked[best]))
    if best < _WORK:
        return names[0]
    if len(names) > MOST_JOINED:
        names[MOST_JOINED:] = ["…"]
    return JOINER.join(names)


def name_of(command: Command) -> str:
    """Name one simple command by its program and subcommands."""
    words = command.words
    program = command.program
    if program in _INTERPRETERS:
        words = words[after_options(words, 1, ()) :]
        if not words or _TEMPORARY.match(words[0]) or not _is_name(program_of(words[0]), _SCRIPT):
            return program
        program = program_of(words[0])
    program = re.sub(r"(?<=.)@.*", "", program)  # As in `npx prettier@3`.
    if not _is_name(program, _PROGRAM):
        return ""
    if program not in _VALUED_OPTIONS:
        return program
    return _with_subcommands(program, words)


def _with_subcommands(program: str, words: tuple[str, ...]) -> str:
    name = program
    index = 1
    while name == program or _GROUP.fullmatch(name):
        index = after_options(words, index, _VALUED_OPTIONS[program])
        word = "".join(words[index : index + 1])
        if _is_name(word, _SUBCOMMAND):
            name = f"{name} {word}"
        elif "=" not in word:  # As in `make DEBUG=1 test`.
            break
        index += 1
    return name


def _is_name(word: str, shape: re.Pattern[str]) -> bool:
    return bool(shape.fullmatch(word)) and not _ONE_OFF.search(word)


def _rank(command: Command, name: str) -> int:
    """Say how much a command tells of its line. One that filters output or supplies an argument tells little."""
    rank = _RANKS.get(name, _WORK)
    is_filter = command.is_piped and "xargs" not in command.prefix
    if (is_filter and (rank < _WORK or name in _INTERPRETERS or name == "json.tool")) or command.is_substituted:
        return min(rank, 1)
    return rank
