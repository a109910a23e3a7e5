from datetime import timedelta

import pytest

from apps.repositories.adding import add_repository
from apps.repositories.jobs import read_and_link
from tests.formats.claude_code.writer import START
from tests.support.git import Clone
from tests.support.stores import import_store


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()


@pytest.fixture
def clone(tmp_path):
    """A repository with one commit, from before every session."""
    made = Clone(tmp_path / "shop", "git@github.com:acme/shop.git")
    made.commit("Start", {"README.md": "A web shop\n"}, at=START - timedelta(days=90))
    made.now = START + timedelta(hours=1)
    return made


@pytest.fixture
def link(db, store, clone):
    """`link()` imports the store, adds the clone or another address, and brings its links up to date."""

    def run(address=clone.folder, **settings):
        if store.exists():
            import_store(store)
        repository = add_repository(str(address), by=None, **settings)
        read_and_link(repository)
        return repository

    return run


@pytest.fixture
def behind(api):
    """`behind(sha)` gives the evidence for each session that the API names, by its title, the likeliest first."""
    return lambda sha: {each["title"]: each["evidence"] for each in api.get(f"/commits/{sha}")["sessions"]}
