import json
import shutil

from tests.support.stores import append


def write_run(root, prompt=None, reply=None, *, day=1):
    """Make the session crab_user_1 afresh, with one run as far as it has got."""
    folder, at = root / "sessions/crab_user_1", f"2026-05-{day:02}T10:00:00+00:00"
    records = [{"message": {"role": "user", "content": prompt}}] if prompt else []
    if reply:
        records.append({"message": {"role": "assistant", "content": reply}})
        records.append({"event": "done", "model": "m", "stop_reason": "text_response", "ts": at})
    shutil.rmtree(folder, ignore_errors=True)
    append(folder / "meta", json.dumps({"agent": "crab", "created_by": "user", "created_at": at, "title": ""}))
    for number, record in enumerate(records, 1):
        append(folder / f"step-{number:06}", json.dumps(record))
