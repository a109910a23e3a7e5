"""What the lines say about a session as a whole, such as its title and folder."""

import msgspec

from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.reading.values import as_count, as_text, dig


class Header(msgspec.Struct):
    """A session's own facts, and all else that a resumed reading must know of earlier lines.

    It is stored with the resume point, so a change to its fields needs a new `Format.version`. Noting a line twice must
    leave it the same.
    """

    has_conversation: bool = False
    session_id: str = ""
    cwd: str = ""
    branch: str = ""
    version: str = ""
    custom_title: str = ""
    ai_title: str = ""
    own_estimate: str = ""
    first_at: int | None = None
    last_at: int | None = None
    last_copied_at: int = 0
    asked_at: int | None = None  # When the model last got something to answer.
    prompt_lines: dict[int, int] = {}  # The line of the first prompt under each parent, by the parent's hash.
    steer_lines: dict[int, int] = {}  # The first line of each mid-turn message, by its hash.
    missing_outputs: set[str] = set()
    agent: str = ""
    first_message_line: int = 0
    first_progress_line: int = 0
    unpaired_results: set[str] = set()  # The ids of calls whose result came without them.
    reused_reply_ids: set[str] = set()

    def note_message(self, line: TranscriptLine, at: int | None, line_number: int) -> None:
        self.has_conversation = True
        self.first_message_line = self.first_message_line or line_number
        self.session_id = self.session_id or as_text(line.session_id)
        self.cwd = self.cwd or as_text(line.cwd)
        self.branch = as_text(line.git_branch) or self.branch
        self.version = as_text(line.version) or self.version
        self.first_at = self.first_at or at
        self.last_at = at or self.last_at
        owner = line.request_session_id or dig(line.forked_from, "sessionId")
        if owner and owner != line.session_id:
            self.last_copied_at = max(self.last_copied_at, at or 1)

    def note_bookkeeping(self, line: TranscriptLine) -> None:
        match line.type:
            case "custom-title":
                self.custom_title = as_text(line.custom_title)
            case "ai-title":
                self.ai_title = as_text(line.ai_title)
            case "agent-setting":
                self.agent = as_text(line.agent_setting)
            case "cost-state":
                cents = as_count(line.total_cost_usd, 100)
                if cents is not None:
                    self.own_estimate = f"${cents / 100:,.2f}"
