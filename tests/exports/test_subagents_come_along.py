import io
import json
import zipfile

import atif
import pytest
from django.utils.html import escape

from tests.support.exports import exported
from tests.support.stores import import_store


@pytest.fixture
def parent(db, sample):
    return import_store(sample("claude-code/traps")).sessions.latest("subagent_count")


def test_they_follow_the_transcript_only_when_asked_for(api, parent):
    child = parent.children.earliest("pk")

    assert f"<h2>Subagent: {escape(child.title)}</h2>" in exported(api, parent, "html", include_subagents=True)
    assert exported(api, parent, "markdown", include_subagents=True).count("\n# Subagent: ") == parent.subagent_count
    assert "# Subagent: " not in exported(api, parent, "markdown")


def test_json_nests_each_ones_own_document(api, parent):
    document = json.loads(exported(api, parent, "json", include_subagents=True))

    children = parent.children.order_by("started_at", "pk")
    assert document["subagents"] == [
        json.loads(exported(api, each, "json", include_subagents=True)) for each in children
    ]
    assert document["subagents"]


def test_one_atif_file_imports_again_as_the_whole_family(api, parent, tmp_path):
    text = exported(api, parent, "atif", include_subagents=True)
    atif.Trajectory.model_validate(json.loads(text))
    (folder := tmp_path / "exported").mkdir()
    (folder / "trajectory.json").write_text(text, encoding="utf-8")

    again = import_store(folder).sessions.get(parent=None)

    assert "subagent_trajectory_ref" in text
    assert (again.tokens, again.subagent_count) == (parent.tokens, parent.subagent_count)
    assert {c.native_id: c.tokens for c in again.children.all()} == {
        c.native_id: c.tokens for c in parent.children.all()
    }


def test_a_zip_holds_them_in_their_parents_file(signed_in, parent):
    response = signed_in.post(
        "/sessions/export/", {"format": "json", "session": parent.pk, "include_subagents": "true"}
    )

    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    [name] = archive.namelist()
    assert len(json.loads(archive.read(name))["subagents"]) == parent.children.count()
