from datetime import UTC, datetime, timedelta

import pytest

from tests.formats.claude_code.writer import Transcript


@pytest.fixture
def spend(tmp_path):
    """`spend("s1", "2026-09-01T09:00", 3)` writes a session with one request, at that time UTC, which costs $3."""

    def write(native_id, at, dollars, store="store", **options):
        moment = at if isinstance(at, datetime) else datetime.fromisoformat(at).replace(tzinfo=UTC)
        options = {"model": "claude-haiku-4-5", "start": moment - timedelta(seconds=2), **options}
        session = Transcript(tmp_path / store, native_id, **options).prompt(f"Task {native_id}")
        return session.reply("Done", usage={"input_tokens": 0, "output_tokens": round(dollars * 200_000)})

    return write


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"
