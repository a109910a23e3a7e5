import json

import atif
import pytest

from tests.support.exports import exported
from tests.support.samples import CASES
from tests.support.stores import import_store

KEPT = (
    "tokens",
    "recorded_cost_microdollars",
    "model_names",
    "native_title",
    "parent_native_id",
    "tool_calls",
    "requests",
)


def figures(source):
    return {
        session.native_id: [*(getattr(session, name) for name in KEPT), meanings(session)]
        for session in source.sessions.all()
    }


def meanings(session):
    calls = session.steps.filter(kind="call", gone=False)
    prompts = session.steps.filter(kind="prompt", gone=False).exclude(summary="")
    return (
        [(call.status, call.waiting_ms, call.duration_ms, call.body.content.facts) for call in calls],
        list(prompts.values_list("steer", "correction")),
    )


@pytest.mark.parametrize("case", CASES)
def test_every_sample_exports_as_valid_atif_and_imports_again_with_the_same_figures(case, sample, api, tmp_path):
    source, folder = import_store(sample(case)), tmp_path / "exported"
    folder.mkdir()
    for session in source.sessions.all():
        text = exported(api, session, "atif")
        atif.Trajectory.model_validate(json.loads(text))
        (folder / f"{session.pk}.json").write_text(text, encoding="utf-8")

    again = import_store(folder)

    assert again.kind == "atif"
    assert figures(again) == figures(source)
    assert not again.problems.exists()
