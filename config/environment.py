"""The TRACEDESK_* variables and the data folder. A bad value stops the program."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

SQLITE_PRAGMAS = """
    PRAGMA page_size=8192;
    PRAGMA journal_mode=WAL;
    PRAGMA journal_size_limit=33554432;
    PRAGMA synchronous=NORMAL;
    PRAGMA cache_size=-16000;
    PRAGMA secure_delete=ON
"""  # The last one makes purged text leave the file.


def data_folder() -> Path:
    named = os.environ.get("TRACEDESK_HOME") or platformdirs.user_data_dir("tracedesk", appauthor=False)
    folder = Path(named).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(f"TRACEDESK_HOME: {folder} cannot be used: {error.strerror}.") from None
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    try:
        with FileLock(folder / "secret-key.lock"):
            path.touch(mode=0o600)
            if not path.stat().st_size:
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{path} cannot be used: {error.strerror}.") from None


def public_url() -> SplitResult | None:
    if not (url := os.environ.get("TRACEDESK_URL", "").strip().rstrip("/")):
        return None
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
        raise ImproperlyConfigured(f"TRACEDESK_URL: {url!r} should look like https://tracedesk.example.com.")
    return parts


def database(folder: Path) -> dict[str, Any]:
    if url := os.environ.get("TRACEDESK_DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://")):
            raise ImproperlyConfigured("TRACEDESK_DATABASE_URL: should start with postgresql://, or be unset.")
        return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "tracedesk.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {"init_command": SQLITE_PRAGMAS, "transaction_mode": "IMMEDIATE", "timeout": 60},
    }
