"""The shape of the sample stories. A script says what happened, and nothing of how a store records it."""

from typing import Any

from msgspec import Struct


class Beat(Struct, forbid_unknown_fields=True):
    """One thing said or done. It gives one member of the first two groups, and details from the third."""

    user: str = ""
    steer: str = ""  # Typed while the agent works.
    think: str = ""
    say: str = ""
    compact: str = ""  # The summary.
    lesson: str = ""
    stop: str = ""  # Why the turn ended early: "interrupted", or the store's own word.

    read: list[str] = []  # In parallel.
    grep: str = ""
    edit: str = ""  # Replaces the lines `old` by `new`, at their indentation. Without `old`, adds to the file.
    run: str = ""
    sql: str = ""  # Through the warehouse's MCP server.
    tracker: str = ""  # A search, through the tracker's MCP server.
    skill: str = ""
    test: str = ""  # Has the test-runner agent run this part of the suite.
    delegate: "Script | None" = None
    ask: str = ""  # A question with `options`. The person's answer is `out`.
    plan: str = ""
    commit: str = ""  # A subject. What a session leaves uncommitted, a person commits soon after.
    pull: int = 0  # The number of the pull request that it opens for its commits.

    old: str = ""
    new: str = ""
    out: str = ""
    lines: int = 0  # Repeats `out`, numbering its {n}, until it is this long.
    fails: bool = False
    refused: str = ""  # What the person says in refusing to let it run.
    options: dict[str, str] = {}  # By label, what each means.
    seconds: float = 0
    retries: int = 0  # Searches that the tracker refuses first.
    again: list[str] = []  # The call is made once more after each of these remarks.
    parallel: bool = False  # With the call before.
    picture: str = ""  # A PNG among the stories, attached to a prompt.


class Script(Struct, forbid_unknown_fields=True, kw_only=True):
    title: str
    days_ago: int = 0
    at: str = ""  # The time of day. Today's sessions give `minutes_ago` instead.
    minutes_ago: int = 0
    branch: str = "main"
    folder: str = ""
    agent: str = ""
    model: str = ""
    context: int = 0  # Tokens before the first prompt.
    cached: bool = True
    fork_of: str = ""  # A title.
    beats: list[Beat]


class GraphStep(Struct, forbid_unknown_fields=True):
    """One checkpoint of a graph. Its state is its parent's, with these messages and values."""

    node: str = ""  # Empty: someone edited the state.
    next: list[str] = []
    label: str = ""
    after: str = ""  # The label of its parent, if that is not the step before it.
    inside: str = ""  # The node whose subgraph it belongs to.
    user: str = ""
    say: str = ""
    call: dict[str, Any] = {}  # By tool, the arguments.
    results: list[Any] = []  # Of the calls before.
    set: dict[str, Any] = {}
    interrupt: dict[str, Any] = {}
    written: dict[str, Any] = {}  # By node, what it wrote before the step could finish.
    error: str = ""


class Graph(Struct, forbid_unknown_fields=True):
    thread: str
    days_ago: int
    at: str
    steps: list[GraphStep]
