import pytest


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    settings.JOBS_AT_START = []
    (tmp_path / "runs").touch()
    monkeypatch.setattr("apps.jobs.runner.POLL_S", 0.02)
