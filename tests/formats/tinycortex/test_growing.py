import pytest

from apps.sync.named_files import sync_files
from tests.formats.long_session import LongSession
from tests.formats.writers import writer_of


@pytest.mark.parametrize("change", ["deleted", "a folder", "a link", "another session's", "damaged", "not a turn"])
def test_an_event_that_needs_a_listing_imports_nothing_by_itself(db, change, tmp_path, readings):
    long = LongSession(writer_of("tinycortex"), tmp_path / "store", turns=2)
    readings.clear()
    path = max(long.root.rglob("*.md"))
    text = path.read_text()
    path.unlink()
    if change == "a link":
        (tmp_path / "outside.md").write_text(text)
        path.symlink_to(tmp_path / "outside.md")
    elif change == "another session's":
        path.write_text(text.replace('"long"', '"other"'))
    elif change == "damaged":
        path.write_text("")
    path = {"a folder": path.parent, "not a turn": path.with_suffix(".txt")}.get(change, path)

    assert sync_files(long.source, {str(path)}) is None
    assert readings == []
