from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from ninja import Field, Schema
from pydantic import BaseModel

from apps.lib.checks import CheckKind
from apps.outcomes.said import Said
from apps.outcomes.summary import Part
from apps.sessions.models import Step


class AtStepOut(BaseModel):
    session_id: int = Field(description="The session's own id, or a subagent's.")
    step_key: str
    prompt: int = Field(description="The number of the prompt that it followed; 0 before the first.")


class CheckOut(AtStepOut):
    kind: CheckKind
    passed: bool | None = Field(description="Null if the output is cut or unclear.")
    command: str = Field(description="The first line of what the call ran.")


class CorrectionOut(AtStepOut):
    text: str
    refused_step_key: str | None


class SummaryCommitOut(AtStepOut):
    sha: str | None = Field(description="Null for a commit whose hash was not printed, and that no repository has.")
    subject: str
    evidence: str


class SummaryPullRequestOut(AtStepOut):
    url: str
    number: int
    title: str


class ChangedFileOut(AtStepOut):
    path: str
    added: int
    removed: int


class SaidOut(BaseModel):
    step_key: str
    text: str


class SummaryPromptOut(BaseModel):
    number: int = Field(description="As in the trace. 0 has what came before the first prompt.")
    asked: SaidOut | None
    files: list[ChangedFileOut] = Field(description="Each with its last edit under this prompt.")
    last_words: SaidOut | None


class SummaryOut(BaseModel):
    """Each list is in order, and includes what subagents did."""

    checks: list[CheckOut]
    corrections: list[CorrectionOut]
    commits: list[SummaryCommitOut]
    pull_requests: list[SummaryPullRequestOut]
    prompts: list[SummaryPromptOut]

    @classmethod
    def from_parts(cls, parts: Sequence[Part]) -> Self:
        summary = cls(checks=[], corrections=[], commits=[], pull_requests=[], prompts=[])
        for part in parts:
            summary._add(part)
        return summary

    def _add(self, part: Part) -> None:
        def at(step: Step) -> dict[str, Any]:
            return {"session_id": step.session_id, "step_key": step.key, "prompt": part.turn.number}

        for check in part.checks:
            kind = CheckKind(check.kind)
            self.checks.append(CheckOut(**at(check.step), kind=kind, passed=check.passed, command=check.step.summary))
        for said, refused in part.corrections:
            refused_key = refused.key if refused else None
            self.corrections.append(CorrectionOut(**at(said.step), text=said.text, refused_step_key=refused_key))
        for commit in part.commits:
            self.commits.append(
                SummaryCommitOut(**at(commit.step), sha=commit.sha, subject=commit.subject, evidence=commit.evidence)
            )
        for pull in part.pull_requests:
            self.pull_requests.append(
                SummaryPullRequestOut(**at(pull.step), url=pull.url, number=pull.number, title=pull.title)
            )
        files = [
            ChangedFileOut(**at(file.step), path=file.path, added=file.added, removed=file.removed)
            for file in part.files.values()
        ]
        self.prompts.append(
            SummaryPromptOut(
                number=part.turn.number, asked=_said(part.prompt), files=files, last_words=_said(part.last_words)
            )
        )


class CheckCommandIn(Schema):
    command: str = Field(description="The start of the command, such as `./ci.sh fast`. `*` matches within a word.")
    kind: CheckKind


class CheckCommandOut(CheckCommandIn):
    id: int
    added_by: str | None = Field(None, alias="added_by.username")
    added_at: datetime


def _said(said: Said | None) -> SaidOut | None:
    return SaidOut(step_key=said.step.key, text=said.text) if said else None
