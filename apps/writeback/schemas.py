"""The shapes that the write routes share."""

from typing import Any, Self

from ninja import Field, Schema
from pydantic import ConfigDict

from apps.sessions.schemas import SessionOut
from apps.sources.models import Source
from apps.writeback.native_ids import written_session
from apps.writeback.operation import FileEffect, WriteOutcome

_CHANGE_ID = "For `POST /changes/{id}/undo`. Null if nothing was written."


class Body(Schema):
    """Refuses unknown keys, since passing over one would lose what the caller meant to write."""

    model_config = ConfigDict(extra="forbid")


class DryRun(Schema):
    dry_run: bool = Field(False, description="Answer with what would happen, and write nothing.")


class WrittenOut(Schema):
    change_id: int | None = Field(description=_CHANGE_ID)
    files: list[FileEffect]


class NewSessionOut(SessionOut):
    change_id: int | None = Field(None, description=_CHANGE_ID)

    @classmethod
    def made_by(cls, outcome: WriteOutcome[Any], source: Source, native_id: str) -> Self:
        return cls.from_orm(written_session(source, native_id)).model_copy(update={"change_id": outcome.change_id})


def written(outcome: WriteOutcome[Any], **more: Any) -> dict[str, Any]:
    return {"change_id": outcome.change_id, "files": outcome.files, **more}
