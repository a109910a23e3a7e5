from datetime import datetime

from ninja import Field, Schema

from apps.search.query import MAX_LENGTH, MAX_PARTS

SHORTENED = f"Only the query's first {MAX_LENGTH:,} characters and {MAX_PARTS} parts were used."


class SnippetOut(Schema):
    kind: str = Field(description="A step's kind, `title`, or another thing such as `comment`.")
    label: str
    text: str = Field(description="Plain text.")
    marks: list[tuple[int, int]] = Field(description="Start and end of each match in `text`, in code points.")
    url: str
    step_key: str | None
    position: int | None
    failed: bool


class SessionHitsOut(Schema):
    session_id: int = Field(alias="session.pk")
    title: str = Field(alias="session.title")
    parent_id: int | None = Field(alias="session.parent_id")
    person: str | None = Field(None, alias="session.source.owner.username")
    project: str = Field(alias="session.project")
    active_at: datetime = Field(alias="session.active_at")
    url: str
    matches: int | None = Field(description="Matching steps and comments. Null if they were not counted.")
    snippets: list[SnippetOut]


class OtherHitOut(Schema):
    title: str = Field(alias="title.text")
    snippet: SnippetOut


class SearchOut(Schema):
    items: list[SessionHitsOut]
    next: str | None
    total: int | None = Field(description="Matching sessions. Null if only paging to the end would tell.")
    partial: bool = Field(description="Time ran out before this page was full. `next` carries on from there.")
    shortened: bool = Field(description=SHORTENED)
    others: list[OtherHitOut] = Field(description="Hits outside sessions, such as configs. On the first page only.")


class FindOut(Schema):
    items: list[SnippetOut]
    next: str | None
    total: int
    partial: bool = Field(description="Time ran out, and some steps were not read.")
    apart: bool = Field(description="No step has all the words, so these are the steps with any of them.")
    shortened: bool = Field(description=SHORTENED)
