"""The causes that many programs put in their own words, and the one title that each kind gets.

In a title, `{name}` is what the pattern caught and `{command}` is what was run. Calls with equal titles are grouped.
"""

import re
from typing import NamedTuple

_NAME = r"""["'`‘]?([\w@./:+-]{1,80})"""
_OPTION = r"""["'`‘]?(-{0,2}\w[\w-]{0,60})"""
_VARIABLE = r"((?-i:\b[A-Z][A-Z0-9]{0,30}_[A-Z0-9_]{1,60}))"


class Shape(NamedTuple):
    title: str
    pattern: re.Pattern[str]


def _shape(title: str, *patterns: str) -> Shape:
    return Shape(title, re.compile("|".join(patterns), re.IGNORECASE))


NOT_FOUND = _shape(
    "`{name}` is not found when agents run it",
    rf"command not found: {_NAME}",
    r"([\w.+-]{1,60}): command not found(?!: )",
    r"sh: (?:line )?\d+: (?:\S*/)?([\w.+-]{1,60}): not found",
    r"'([\w.+-]{1,60})' is not recognized as",
    r'"([\w.+-]{1,60})": executable file not found',
    r"^env: \W?([\w.+-]{1,60})\W?: No such file",
    r"Failed to spawn: `([\w.+-]{1,60})`",
)
MISSING_MODULE = _shape(
    "The module `{name}` is missing when agents need it",
    rf"No module named {_NAME}",
    rf"Cannot find (?:module|package) {_NAME}",
    rf"cannot load such file -- {_NAME}",
    rf"no required module provides package {_NAME}",
)
WRONG_OPTION = _shape(
    "Agents give `{command}` the option `{name}`, which it does not have",
    rf"(?:unknown|unrecognized|invalid|illegal|bad|no such) (?:shorthand )?(?:flag|option|switch)(?::| --)? {_OPTION}",
    r"(?:unrecognized|unexpected|unknown) arguments?:? ['`]?(--?\w[\w-]{0,60})",
    rf"flag provided but not defined: {_OPTION}",
)
NO_SUCH_FOLDER = _shape(
    "Agents change into `{name}`, which is not there from where they stand",
    r"\bcd:(?:\d+:)? no such file or directory: (\S+)",
    r"\bcd: (\S+): No such file",
    r"\bcd: can't cd to (\S+)",
)

# Something is wrong with the command or with the machine, whatever the code says.
OF_THE_SETUP = [
    NOT_FOUND,
    MISSING_MODULE,
    WRONG_OPTION,
    NO_SUCH_FOLDER,
    _shape(
        "Agents ask `{program}` for `{name}`, which it does not have",
        rf"Missing script: {_NAME}",
        r"No rule to make target ['`]([\w:-]{1,60})'\.",
        rf"does not contain recipe {_NAME}",
        r"""\b(?:no task|task|command|script) ["'`]?([\w:-]{1,60})["'`]? (?:not found|found|does not exist)""",
        r"'([\w-]{1,60})' is not a \w+ command",
        rf"(?:no such|unrecognized) (?:sub)?command:? {_NAME}",
    ),
    _shape(
        "`{command}` is run in the wrong folder",
        r"not a git repository|go\.mod file not found|cannot find main module|does not contain main module",
        r"could not find `Cargo\.toml`|no makefile found|no configuration file provided|could not locate Gemfile",
        r"(?:ENOENT|could not read|couldn't find|\bno )[^\n]{0,150}(?:package\.json|pyproject\.toml)|no POM in this",
    ),
    _shape(
        "`{name}` is not set when agents need it",
        rf"{_VARIABLE}\W{{0,2}} (?:environment variable )?(?:is not set|not set|must be set|is required|is missing)",
        rf"{_VARIABLE}: (?:unbound variable|parameter not set)",
        rf"(?:KeyError|(?:missing|set the)(?: required)?(?: env\w*)?(?: var\w*)?|variable not found):? \W?{_VARIABLE}",
    ),
    _shape(
        "The shell is denied permission for `{name}`",
        r"^\S*sh: (?:(?:line )?\d+: )?([\w./-]{1,200}): Permission denied",
        r"^(?:zsh|\(eval\)):(?:\d+:)? permission denied: ([\w./-]{1,200})",
    ),
    _shape("Agents ask for the skill `{name}`, which is not installed", rf"^Unknown skill: {_NAME}"),
    _shape("Agents ask for the subagent `{name}`, which is not defined", rf"^Agent type {_NAME}' not found"),
    _shape("`{command}` is not allowed to listen on a port", r"(?:bind|listen)\b.{0,40}(?:not permitted|EPERM)"),
    _shape("`{command}` finds its port in use", r"address already in use|EADDRINUSE|port is already allocated"),
    _shape("`{command}` needs a service, and the connection is refused", r"connection refused|ECONNREFUSED"),
    _shape(
        "Commands cannot reach the network",
        r"no such host|could not resolve host|ENOTFOUND|EAI_AGAIN|failure in name resolution|network is unreachable",
    ),
    _shape("Git finds its repository locked", r"Unable to create .{1,300}\.lock': File exists"),
    _shape("Git is not allowed to write to its repository", r"Unable to create .{1,300}\.lock': (?:Operation|Perm)"),
    _shape("Git cannot read from the remote", r"Could not read from remote repository|from promisor remote"),
    _shape("A push is rejected because the remote has moved on", r"\[rejected\].*(?:fetch first|non-fast-forward)"),
    _shape(
        "Uncommitted changes stop a merge, rebase or checkout", r"would be overwritten by|You have unstaged changes"
    ),
    _shape("Commands fail in zsh on a pattern that matches no file", r"^\S+ no matches found: "),
]

# What befalls every agent now and then. It matters only in bulk.
GUESSED_PATH = _shape(
    "Agents guess at paths that do not exist",
    r"^(?:File|Path|Directory) (?:does not exist|not found)|^ENOENT(?!.*spawn)",
    r"^\w+: (?:can't read |cannot (?:access|open) )?(\S+): No such file or directory",
)
# The agent's own tools catch these, and it puts them right by itself.
SLIPS = [
    _shape(
        "Edits miss, because the text to replace is not in the file just once",
        r"String to replace not found|Found \d+ matches of the string|Failed to find (?:expected lines|context)",
        r"could not find the string to replace|old_?string not found|Failed to edit, (?:0|expected \d+) occurrence",
    ),
    _shape(
        "Agents edit files that they have not read as they now stand",
        r"has not been read yet|modified since (?:it was last )?read|must read (?:the )?file",
    ),
    _shape("Files are too large for agents to read at once", r"^File content .{0,40} exceeds maximum"),
]
EVERYDAY = [GUESSED_PATH, *SLIPS, _shape("Agents' merges and rebases run into conflicts", r"^CONFLICT \(")]

# A test that finds a wrong result is the work itself.
WRONG_RESULT = re.compile(
    r"""\bassert | Assertion | ^expect\( | ^Expected\b | ^Failure/Error | ^●
    | ^(?:---\ )?FAIL(?:ED)?:?\s+\S+(?:\ [(\[].*)?$
    | ^Error:\ Not\ equal | _test\.go:\d+:\ .*\b(?:[Ee]xpected|want|got|should)\b
    | ^=*\ ?\d+\ (?:failed|errors?|issues?)\b | ^Tests?:\ | ^test\ result: | ^Found\ \d+\ error""",
    re.VERBOSE,
)
# So is code that does not compile or that crashes, as a rule.
IN_THE_CODE = re.compile(
    r"""\b(?:Type|Name|Attribute|Value|Index|Key|Syntax|Indentation|Reference|ZeroDivision|UnboundLocal)Error\b
    | panicked\ at | ^panic: | NullPointerException | cannot\ import\ name
    | ^error\[E\d+\] | \berror\ (?:TS|CS)\d+ | undefined\ reference
    | ^(?:\[ERROR\]\ |e:\ |vet:\ )?[^\s:]+\.\w+(?::\d+|\(\d+,\d+\)|:\[\d+,\d+\])""",
    re.VERBOSE,
)
# The errors of anyone's first draft. However often one recurs, no instruction would prevent it.
FIRST_DRAFT = re.compile(
    r"""undefined(?::|\ \(|\ reference|\ method|\ local) | is\ not\ defined$ | cannot\ find\ (?!module) | undeclared
    | not\ used | unused | never\ (?:used|read) | redeclared | already\ (?:declared|defined) | no\ new\ variables
    | syntax\ ?error:\ (?:invalid|unexpected|unterminated|expected|missing) | IndentationError | expected\ .*found
    | cannot\ use\ .*\ as\  | mismatch | not\ assignable | incompatible\ type | does\ not\ implement | trait\ bound
    | (?:not\ enough|too\ many|too\ few)\ (?:arguments|return|values) | (?:positional|keyword)\ argument
    | expected\ \d+\ arguments | missing\ return | unknown\ field | no\ (?:field|method) | does\ not\ exist\ on\ type
    | unsupported\ operand | object\ (?:has\ no\ attribute|is\ not) | is\ not\ (?:a\ function|iterable)
    | cannot\ read\ propert | is\ possibly | implicitly\ has | out\ of\ (?:range|bounds) | nil\ pointer | NullPointer
    | by\ zero | UnboundLocal | cannot\ borrow | moved\ value | panicked\ at\ \S+$""",
    re.IGNORECASE | re.VERBOSE,
)
# Without the names that they quote, these would be one finding for all of a team's code.
ABOUT_A_NAME = re.compile(
    r"cannot import name|has no attribute|\b(?:Key|Name)Error\b|^error\[E\d+\]|\berror (?:TS|CS)\d+"
)
# A line of a test's log has none of these.
COMPLAINT = re.compile(
    r"error|exception|fail|panic|invalid|unexpected|missing|deprecated|n't|\b(?:cannot|not?|must)\b", re.IGNORECASE
)
UNFORMATTED = re.compile(r"^Oh no! |^[Ww]ould reformat\b|would be reformatted|Code style issues found|^Diff in ")
# How a program says that it has failed, which a pipe's exit code may hide.
STATED_ERROR = re.compile(r"(?i:(?:fatal )?error|fatal)(?: \w+)?: |npm (?:ERR!|error) |[\w.]+(?:Error|Exception): ")
# What a linter says of code that it could not compile.
NOT_COMPILED = re.compile(r"^vet: |\(typecheck\)$|: undefined: |and not used")
# These tell nobody anything that could be changed.
IDLE = re.compile(
    r"""is\ a\ directory | EISDIR | No\ changes\ to\ make | nothing\ (?:added\ )?to\ commit | no\ changes\ added
    | ^No\ (?:matches|files|results)\ found | ^g?make(?:\[\d+\])?:\ \*\*\*\ \[ | ^usage:
    | ^\W*(?:error\W*)?(?:command|process|tool|tests?|build)?\ ?(?:failed|error|exited)
      (?:\ with)?(?:\ exit)?(?:\ code|\ status)?[\W\d]*$""",
    re.IGNORECASE | re.VERBOSE,
)
LINT_RULE = re.compile(
    r"""(?:^|:\d+:?\ )([A-Z]{1,4}\d{3,4}):?\ (?!.*\([a-z]+\)$)
    | \ \(([a-z][a-z0-9-]{2,40})\)$
    | ^\d+:\d+\ error\ .*\ (@?[a-z][\w/-]{2,60})$
    | \b(clippy::\w+|lint/\w+/\w+|(?:Style|Layout|Lint|Metrics|Naming)/\w+)""",
    re.VERBOSE,
)


def caught(found: re.Match[str]) -> str:
    """Return the name that a pattern caught, in whichever of its alternatives matched."""
    return next(filter(None, found.groups()), "").rstrip(".:")
