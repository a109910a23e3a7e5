"""What a store format provides. docs/adding-a-format.md shows how to add one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apps.configfiles.entries import NO_CONFIGS, Configs
from apps.stores.editing.contract import Writing
from apps.stores.reading.checking import checked
from apps.stores.reading.files import Files
from apps.stores.reading.listing import Entry
from apps.stores.records import Reading, Resume, Verb

SHARED = "*"
"""The unit of a file that any session may draw on. When it changes, units with problems are read again."""


@dataclass(frozen=True, slots=True)
class Unit:
    """The files that must be read together; nearly always one session's."""

    key: str
    present: tuple[str, ...]
    vanished: tuple[str, ...] = ()  # Gone from disk, and still readable from the archive.
    changed: frozenset[str] = frozenset()
    resume: Resume | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return self.present or self.vanished


@dataclass(frozen=True, kw_only=True, eq=False)
class Quirks:
    """Habits of a few stores that an import must allow for. Most formats set none of these."""

    reuses_ids: bool = False  # Steps are written once, so a session that lost some is a new one under an old id.
    forks_need_original: bool = False  # The reader needs `Files.original` to tell what a fork or a copy took.
    cut_line_is_damage: bool = False  # An unfinished last line is a problem, unless it was seen being written.

    may_have_namesakes: Callable[[str], bool] = lambda path: False
    """Whether this is a file of a subagent whose id is unique only among those of its parent."""

    parent_in: Callable[[Path, str], str] = lambda root, path: ""
    """Return the parent's id from such a file; empty if it does not say yet."""

    as_in_diffs: Callable[[str], str] = lambda text: text
    """Spell a file's text as the store's own diffs do, where they do not keep it as it is."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Format(Quirks):
    """One agent's way of storing sessions. Only the first five fields are required."""

    kind: str
    label: str

    find_root: Callable[[Path], Path | None]
    """Return the store's root if this folder is one or lies inside one, judged by the files' content."""

    list_files: Callable[[Path], Iterable[Entry]]
    """List the session files under a root. It runs at every sync, so it only stats them."""

    read: Callable[[Unit, Files], Reading]
    """Turn a unit into records. It takes all bytes through `Files`, reports damage as problems, and carries on."""

    unit_of: Callable[[Path, str], str | None] = lambda root, path: path
    """Name a file's unit, or return None if it is too damaged to say. By default each file is read by itself."""

    version: int = 1  # Raise it when `read` gives other records for the same bytes: every unit is then read again.
    default_places: Callable[[Path, Mapping[str, str]], Iterable[Path]] = lambda home, environ: ()
    folders: tuple[str, ...] = ()  # Where under the root the sessions are; empty if in the root itself.
    tools: Mapping[str, Verb] = field(default_factory=dict)  # In lower case. `COMMON_TOOLS` need not be listed.
    housekeeping: frozenset[str] = frozenset()  # Its commands that set the model no task, besides the common ones.
    plan_preambles: tuple[str, ...] = ()  # How the agent's own words begin when it hands a plan to a new session.
    placeholder_titles: tuple[str, ...] = ()  # What it calls a session that nobody has named.
    is_stub_task: Callable[[str], object] = lambda heading: False  # The agent gave this task for its own ends.
    reworded: Callable[[str, str], str] = lambda heading, branch: heading  # A title, for a task in its own set words.
    worktrees: str = ""  # A pattern for the folders in which the agent makes a worktree under its repository's name.
    records_errors: bool = True  # False: the number of failed calls is unknown, not 0.
    has_sessions: bool = True  # False: only configs.
    configs: Configs = NO_CONFIGS  # Where its agents, skills and MCP servers are, and what they may hold.
    writing: Writing | None = None  # None: its sessions are only read.

    says_created: Callable[[str], object] = lambda output: False
    """Whether this output of a call that wrote a whole file says that the file is new."""

    resume_with: Callable[[str, Mapping[str, Any]], str] = lambda path, facts: ""
    """Return the words that, followed by a session's id, resume it in the agent; empty if it cannot be resumed."""

    lists: Callable[[str], object] = lambda path: False
    """Whether `list_files` gives a file at this path with its plain stamp. If so, an event for it needs no listing."""

    resumes: bool = False  # `read` can start at a `Resume` point, which pays only where sessions grow very long.

    def __post_init__(self) -> None:
        object.__setattr__(self, "read", checked(self.read, resumes=self.resumes))
