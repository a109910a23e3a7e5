"""The shapes that the write routes share."""

from typing import Any, Literal

from ninja import Field, Schema
from pydantic import ConfigDict

from apps.writeback.operation import Outcome


class Body(Schema):
    """A key that is not known is refused, since passing over it would lose what the caller meant to write."""

    model_config = ConfigDict(extra="forbid")


class DryRun(Schema):
    dry_run: bool = Field(False, description="Answer with what would happen, and write nothing.")


class FileEffectOut(Schema):
    path: str = Field(description="Relative to the store.")
    effect: Literal["created", "changed", "deleted"]


class WrittenOut(Schema):
    change_id: int | None = Field(description="For `POST /changes/{id}/undo`. Null if nothing was written.")
    files: list[FileEffectOut]


def written(outcome: Outcome[Any], **more: Any) -> dict[str, Any]:
    return {"change_id": outcome.change_id, "files": outcome.files, **more}
