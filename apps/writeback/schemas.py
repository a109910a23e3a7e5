"""The shapes that the write routes share."""

from typing import Any, Literal, Self

from ninja import Field, Schema
from pydantic import ConfigDict

from apps.sessions.models import Session
from apps.sessions.schemas import SessionOut
from apps.writeback.operation import Outcome

_CHANGE_ID = "For `POST /changes/{id}/undo`. Null if nothing was written."


class Body(Schema):
    """A key that is not known is refused, since passing over it would lose what the caller meant to write."""

    model_config = ConfigDict(extra="forbid")


class DryRun(Schema):
    dry_run: bool = Field(False, description="Answer with what would happen, and write nothing.")


class FileEffectOut(Schema):
    path: str = Field(description="Relative to the store.")
    effect: Literal["created", "changed", "deleted"]


class WrittenOut(Schema):
    change_id: int | None = Field(description=_CHANGE_ID)
    files: list[FileEffectOut]


class NewSessionOut(SessionOut):
    change_id: int | None = Field(None, description=_CHANGE_ID)

    @classmethod
    def made_by(cls, outcome: Outcome[Any], session: Session) -> Self:
        return cls.from_orm(session).model_copy(update={"change_id": outcome.change_id})


def written(outcome: Outcome[Any], **more: Any) -> dict[str, Any]:
    return {"change_id": outcome.change_id, "files": outcome.files, **more}
