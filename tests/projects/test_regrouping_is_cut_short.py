import pytest

from apps.projects import regrouping
from apps.sessions.models import FileEdit, Session
from apps.sync.run import sync_source
from tests.projects.conftest import write
from tests.support.stores import import_store


def test_a_regrouping_that_is_cut_short_keeps_the_sessions_that_it_has_moved(db, store, monkeypatch):
    for name in "ab":
        write(store, name, "/home/dev/shop/web", "footer.ts")
    source = import_store(store)
    rewrite_paths = regrouping.rewrite_paths

    def fail_at_the_second(session):
        if FileEdit.objects.filter(path="web/footer.ts").exists():
            raise OSError
        rewrite_paths(session)

    monkeypatch.setattr(regrouping, "rewrite_paths", fail_at_the_second)
    write(store, "top", "/home/dev/shop")
    with pytest.raises(OSError):  # noqa: PT011
        sync_source(source)

    assert sorted(Session.objects.exclude(file_edits=None).values_list("root", "file_edits__path")) == [
        ("/home/dev/shop", "web/footer.ts"),
        ("/home/dev/shop/web", "footer.ts"),
    ]
