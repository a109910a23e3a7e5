"""What every reader produces, whatever the format. Times are epoch milliseconds and unknown is None."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

NOT_READ = "Nothing new was imported from it."  # The commonest consequence of a problem.
EXTRA_KEY = "tracedesk"  # Under this key an export keeps what its format has no place for, and a reader finds it.
ANSWERS = "Answers"  # The fact in which a question's call has what the person answered, by the text of each question.
WAITS_FOR = "Waits for"  # The fact that names the running command whose further output a call asks for.
FORKED_FROM = "Forked from"  # The fact in which a session has the native id of its original.
HOOK = "Hook"  # How the name of a step begins that holds what a hook said, as in "Hook: PostToolUse".
DENIED_BY = "Denied by"  # The fact that says who refused a call, where the store tells: PERSON, or such as "a hook".
PERSON = "a person"
COMMAND_OUTPUT = "Command output"  # The name of the context in which a person's slash command answers.
SHELL_OUTPUT = "Shell output"  # Likewise for their own shell line.


class Kind(StrEnum):
    PROMPT = "prompt"  # Typed by a person.
    TASK = "task"  # What an agent asked of a subagent.
    COMMAND = "command"  # A slash command or shell line that a person ran.
    CONTEXT = "context"  # Text that the agent's harness injected.
    THINKING = "thinking"
    REPLY = "reply"
    CALL = "call"  # A tool call together with its result.
    COMPACTION = "compaction"  # The text is the summary.
    NOTICE = "notice"  # An error, interruption, stop reason or gap in the record.
    LESSON = "lesson"
    CHECKPOINT = "checkpoint"  # Graph state that is not a message.


PROMPT_KINDS = (Kind.PROMPT, Kind.TASK, Kind.COMMAND)  # What an agent is asked.


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNKNOWN = "unknown"  # The call returned, and the store does not say how.
    UNANSWERED = "unanswered"  # No result is recorded.
    INTERRUPTED = "interrupted"
    DENIED = "denied"  # A person, a permission rule or a hook refused the call. The tool did not fail.
    CANCELLED = "cancelled"  # The agent's harness dropped the call, as when one beside it failed.


class Verb(StrEnum):
    """What a tool does. Pages show and count calls by it."""

    READ = "read"
    SEARCH = "search"
    EDIT = "edit"
    SHELL = "shell"
    WEB = "web"
    SUBAGENT = "subagent"
    SKILL = "skill"
    QUESTION = "question"  # Asks the person, and waits for the answer.
    PLAN = "plan"  # Shows the person a plan, and waits for approval.
    TODO = "todo"  # Keeps the agent's own to-do list.
    OTHER = "other"


class Origin(Struct, frozen=True, array_like=True):
    """Where a record's bytes are. The path is relative to the store, with forward slashes."""

    path: str
    line: int | None = None
    offset: int = 0
    length: int | None = None  # None: the whole file.
    pointer: str = ""  # A JSON pointer into those bytes, such as /messages/3.


class Image(Struct, frozen=True):
    media_type: str
    data: bytes


class Edit(Struct, frozen=True):
    path: str
    diff: str  # Unified hunks. A hunk whose line numbers are unknown starts with a bare "@@".


class Step(Struct, omit_defaults=True):
    key: str  # The native id, else one from `keys.Keys`. Unique in its session.
    kind: Kind
    text: str = ""
    name: str = ""  # A call's tool (MCP tools as mcp__SERVER__TOOL); for other kinds a short label or the speaker.
    at: int | None = None  # For a call, when it started.
    status: Status | None = None  # Set on every call, and on notices of a failure or an interruption.
    arguments: Any = None  # A JSON value, or the raw text where it does not parse.
    output: str | None = None
    waiting_ms: int | None = None  # How long a call waited for a person, from `at`.
    duration_ms: int | None = None  # The work, which follows the waiting. `timing` moves what cannot be work.
    derived: bool = False  # The duration comes from timestamps, so a short wait may be in it.
    time_limit_ms: int | None = None  # After this long the agent would have had the call's result. Not stored.
    request: str | None = None  # The key of the model request that produced this step.
    depth: int = 0  # Above 0 inside an inline subagent, a subgraph or a script's own calls.
    subagent: str = ""  # The native id of the session that this call launched.
    steer: bool = False  # A prompt typed while the agent was working.
    correction: bool = False  # A prompt said in refusing the call before it, after stopping the agent, or in mid-run.
    undone: bool = False  # On a branch that was rewound.
    inherited: bool = False  # The store itself says this is a copy of another session's step.
    images: list[Image] = []
    edits: list[Edit] = []  # Only where the store knows more than the arguments say; see `calls.edits_of`.
    facts: dict[str, Any] = {}  # Labelled values shown with the step, such as {"Exit code": 1}.
    origins: list[Origin] = []


class Tokens(Struct, frozen=True, array_like=True):
    input: int  # Uncached only, so that the four classes add up to the total.
    output: int  # Includes reasoning.
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # The part of cache_write that was kept for an hour.


class Request(Struct, omit_defaults=True):
    """One model request, or the smallest group of them that the store gives figures for."""

    key: str
    model: str = ""
    at: int | None = None  # When the answer was complete.
    duration_ms: int | None = None  # Ends at `at`.
    derived: bool = True
    tokens: Tokens | None = None
    summed: bool = False  # The tokens add up several requests, so they are not a context size.
    cost_microdollars: int | None = None  # As the store recorded it.
    cost_included: bool = False  # Its cost is part of another request's recorded figure.
    tier: str = ""  # "fast", "priority", "flex" or "batch", where it was not served at the standard price.
    web_searches: int = 0  # Searches that the provider ran for it and bills beside the tokens.
    stop_reason: str = ""
    shared: bool = False  # The key is unique in the whole store: of the sessions that hold it, one owns it.
    inherited: bool = False  # The store itself says this is a copy.
    secondhand: bool = False  # A subagent's, as its parent heard of it. It counts here only if no session has its own.


class Checkpoint(Struct):
    key: str  # Unique in its session, although ids can repeat.
    checkpoint_id: str
    parent_id: str | None
    parent_key: str | None  # None with a parent_id: the parent is missing.
    run_id: str | None
    namespace: list[str]
    source: str
    step: int
    next_nodes: list[str]
    completed_tasks: list[str]
    interrupts: list[Any]
    pending_writes: list[Any]
    metadata: Any
    state: bytes  # JSON.
    origin: Origin


class Session(Struct, omit_defaults=True):
    native_id: str
    path: str  # Its main file or folder in the store.
    title: str | None = None  # The store's own.
    parent: str | None = None  # The native id of the session that launched this one.
    launched_by: str = ""  # The key of the parent's call, where only this side records it.
    subagent: bool = False
    agent: str = ""  # The configured agent's name.
    cwd: str = ""
    branch: str = ""
    remote: str = ""  # The git remote, as `apps.lib.remotes.remote_of` spells it.
    checkout: str = ""  # The top folder of the working tree. Readers leave this and the next to ingest.
    main_checkout: str = ""
    folder: str = ""  # Where the store files it, for stores with folders or topics.
    started_at: int | None = None  # Both are widened to cover the steps and requests.
    ended_at: int | None = None
    precedence: str = ""  # Of the sessions that share a request, the one that sorts first owns it.
    facts: dict[str, Any] = {}
    steps: list[Step] = []
    requests: list[Request] = []
    checkpoints: list[Checkpoint] = []
    anchors: list[str] = []  # In order, the ids by which a title in another file may name this session.


class Problem(Struct, frozen=True):
    path: str
    line: int | None
    cause: str  # Lower case, no full stop: "not valid JSON".
    consequence: str  # A sentence: "The other lines were imported."
    cut_short: bool = False  # The writer may not have finished yet.


class Resume(Struct, frozen=True):
    """A place in a unit from which reading again gives the same steps as a full read. See `resuming`."""

    path: str
    offset: int
    line: int
    steps: int  # How many of the session's steps come before it.
    state: bytes = b""  # The reader's own.
    requests: list[Request] = []  # Those after it, which the next reading may withdraw.


class Reading(Struct):
    sessions: list[Session] = []
    problems: list[Problem] = []
    titles: dict[str, str] = {}  # By anchor, for sessions that may be in other units.
    resumed: Resume | None = None  # Set when the one session holds only what follows this point.
    resume: Resume | None = None  # Where the next reading may start.
