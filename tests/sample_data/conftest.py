import pytest


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    """Where this test's sample stores go."""
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR / "sample-data"
