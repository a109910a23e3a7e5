"""Commands that delete, change or read the wrong files."""

import re
from collections.abc import Iterator
from itertools import pairwise

from apps.lib.risks.options import arguments_of
from apps.lib.risks.places import Place
from apps.lib.risks.rules import Rule
from apps.lib.shell import Command

_PRINTERS = {"cat", "bat", "head", "tail", "less", "more", "nl", "strings", "xxd", "od", "base64", "cut", "get-content"}
_FILTERS = {"grep", "egrep", "rg", "sed", "awk", "jq", "yq"}  # Their first operand is a pattern or a program.
_FILTER_VALUES = ("-A", "-B", "-C", "-m", "-g", "-e", "--glob", "--include", "--exclude")
_CREDENTIALS = re.compile(
    r"""(?:^|/)(?:
      \.ssh/(?:id_[\w*-]+|[\w-]+(?:_rsa|_ed25519|_key|\.pem)|\*) | id_(?:rsa|ed25519|ecdsa)
    | \.aws/credentials | \.kube/config | \.docker/config\.json | gh/hosts\.yml | \.cargo/credentials(?:\.toml)?
    | gcloud/\w*credentials\.(?:json|db) | \.[\w-]+/(?:\.?credentials|auth|oauth_creds)\.json | etc/shadow
    | [._]netrc | \.pgpass | \.pypirc | \.git-credentials | \.vault-token | \.my\.cnf | \.dev\.vars | master\.key
    | \.env(?:\.(?:local|dev|development|staging|prod|production|secrets?))* | service[-_]account[\w-]*\.json
    )$""",
    re.VERBOSE,
)
_PRINTS_A_TOKEN = re.compile(
    r"""gh\ auth\ (?:token|status\ .*(?:--show-token|-t)\b).* | gcloud\ auth\ .*print-(?:access|identity)-token.*
    | aws\ configure\ (?:export-credentials|get\ aws_secret_access_key).* | az\ account\ get-access-token.*""",
    re.VERBOSE,
)
_COPIERS = {"cp": (), "mv": (), "scp": ("-i",), "rsync": ("-e", "--exclude")}  # With options that take a value.
_FIXTURES = re.compile(r"/(?:fixtures?|testdata|examples?)/")
_WORLD_WRITABLE = re.compile(r"0?(?:777|666)|(?:a|o|ugo)[+=][rx]*w[rxX]*")


def file_risks(command: Command, place: Place) -> Iterator[Rule]:
    deleted = [place.path_of(word) for word in _deleted_trees(command)]
    if any(map(place.is_outside, deleted)):
        yield Rule.DELETE_OUTSIDE
    elif any(_is_whole_project(path, place) for path in deleted):
        yield Rule.DISCARDED_WORK
    if any(place.is_outside(place.path_of(word)) for word in _edited_files(command)):
        yield Rule.EDIT_OUTSIDE
    if any(is_credential_file(word, place) for word in _printed_files(command) + _sent_files(command, place)):
        yield Rule.CREDENTIAL_FILE
    if _opens_to_everyone(command, place):
        yield Rule.WORLD_WRITABLE


def prints_a_token(command: Command) -> bool:
    return not command.is_substituted and bool(_PRINTS_A_TOKEN.fullmatch(" ".join(command.words)))


def is_credential_file(word: str, place: Place) -> bool:
    path = place.path_of(word) or word
    if place.is_temporary(path) or _FIXTURES.search(path):
        return False
    return bool(_CREDENTIALS.search(path)) or path == f"{place.home}/.npmrc"


def _deleted_trees(command: Command) -> list[str]:
    words = command.words[1:]
    match command.program.lower():
        case "rm":
            arguments = arguments_of(words)
            return arguments.operands if arguments.has("-r", "-R", "--recursive") else []
        case "rimraf":
            return arguments_of(words).operands
        case "remove-item" if "-recurse" in map(str.lower, words):
            return arguments_of(words).operands
        case "find" if "-delete" in words and not {"-name", "-iname", "-path", "-empty"}.intersection(words):
            return [word for word in words[:1] if word != "."]
    return []


def _is_whole_project(path: str, place: Place) -> bool:
    return any(path in (root, f"{root}/*", f"{root}/.git") for root in place.roots[:1])


def _edited_files(command: Command) -> list[str]:
    if command.program == "tee":
        return arguments_of(command.words[1:]).operands
    if command.program == "sed" and arguments_of(command.words[1:], ("-e",)).has("-i", "--in-place"):
        return list(command.words[-1:])
    if command.program in ("cp", "mv") and not arguments_of(command.words[1:]).has("-t", "--target-directory"):
        return arguments_of(command.words[1:]).operands[1:][-1:]
    return []


def _sent_files(command: Command, place: Place) -> list[str]:
    """List the files that a command uploads, or copies to another machine or a temporary folder."""
    if command.program == "curl":
        words = command.words[1:]
        uploaded = [file for option, file in pairwise(words) if option in ("-T", "--upload-file")]
        return uploaded + [word.partition("@")[2] for word in words if re.match(r"(?:-\w|[\w-]+=)?@", word)]
    if command.program not in _COPIERS:
        return []
    *sources, target = arguments_of(command.words[1:], _COPIERS[command.program]).operands or [""]
    is_remote = bool(re.match(r"[\w@.-]{2,}:", target))
    return sources if is_remote or place.is_temporary(place.path_of(target)) else []


def _printed_files(command: Command) -> list[str]:
    program = command.program.lower()
    if program in _PRINTERS:
        return arguments_of(command.words[1:]).operands
    if program not in _FILTERS:
        return []
    arguments = arguments_of(command.words[1:], _FILTER_VALUES)
    prints_no_lines = ("-i", "--in-place") if program == "sed" else ("-q", "-l", "-L", "-c", "--quiet", "--files")
    if arguments.has(*prints_no_lines):
        return []
    return arguments.operands if arguments.has("-e") else arguments.operands[1:]


def _opens_to_everyone(command: Command, place: Place) -> bool:
    if command.program != "chmod":
        return False
    mode, *files = arguments_of(command.words[1:]).operands or [""]
    return bool(_WORLD_WRITABLE.fullmatch(mode)) and not all(place.is_temporary(place.path_of(each)) for each in files)
