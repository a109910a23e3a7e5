"""Mends what 0.1.0 counted twice. The next sync reads the sessions again, and brings their figures up to date.

It knows the rows only as 0.1.0 stored them, so it imports none of our code and runs before any change to their tables.
"""

from typing import Any

import msgspec
import zstandard
from django.db import migrations

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
NUMBER_BITS = 24


def packed_id(session_id: int, number: int) -> int:
    return session_id << NUMBER_BITS | number


def id_range(session_id: int) -> tuple[int, int]:
    return packed_id(session_id, 1), packed_id(session_id + 1, 0) - 1


def unpack(packed: bytes) -> bytes:
    return zstandard.decompress(packed[1:]) if packed.startswith(b"\x01") else packed[1:]


def mark_saved_copies(apps: Any, schema_editor: Any) -> None:
    """The calls in a saved copy count only in its original."""
    Session = apps.get_model("agent_sessions", "Session")
    Step = apps.get_model("agent_sessions", "Step")
    for write in apps.get_model("sources", "Write").objects.filter(action="session.save_copy").defer("changes"):
        for session in Session.objects.filter(source=write.source_id, native_id=write.target):
            calls = Step.objects.filter(id__range=id_range(session.pk), kind="call")
            calls.exclude(at_ms__gt=write.at.timestamp() * 1000 + 1).update(inherited=True)
            session.facts["Saved as a copy"] = "Its tool calls count in the original"
            session.save(update_fields=["facts"])
            units = apps.get_model("sync", "TrackedUnit").objects.filter(source=session.source_id, unit=session.unit)
            units.update(version="")
            apps.get_model("sources", "Source").objects.filter(pk=session.source_id).update(listing_digest=None)


def mend_pruned_threads(apps: Any, schema_editor: Any) -> None:
    """Only for threads whose files are here: a pushed one is mended on its own machine."""
    Step = apps.get_model("agent_sessions", "Step")
    threads = apps.get_model("agent_sessions", "Session").objects.filter(source__kind="tinyagents", source__machine="")
    for session_id in threads.values_list("pk", flat=True):
        steps = Step.objects.filter(id__range=id_range(session_id)).order_by("id")
        if steps.filter(gone=True).exists():
            _join_twins(apps, session_id, steps)
            _leave_requests_to_copies(apps, session_id, steps, threads)


def _join_twins(apps: Any, session_id: int, steps: Any) -> None:
    """A pruned step that showed again in another spelling passes its comments to that twin."""
    likenesses = {step.pk: _likeness(apps, session_id, step) for step in steps.exclude(kind="checkpoint")}
    present = {likenesses[step.pk]: step for step in steps.filter(gone=False).exclude(kind="checkpoint")}
    comments = apps.get_model("reviews", "Thread").objects.filter(session=session_id)
    for step in steps.filter(gone=True).exclude(kind="checkpoint"):
        twin = present.get(likenesses[step.pk])
        if not twin or twin.key.partition("~")[0] == step.key.partition("~")[0]:
            continue
        comments.filter(step_key=step.key).update(step_key=twin.key)
        # A step that is neither gone nor in the file is dropped at the next reading, with its request.
        steps.filter(pk=step.pk).update(gone=False)


def _likeness(apps: Any, session_id: int, step: Any) -> tuple[object, ...]:
    """What a step says, where its message stands in the state, and what it cost."""
    body = apps.get_model("agent_sessions", "Body").objects.get(pk=step.pk)
    requests = apps.get_model("usage", "Request").objects.filter(pk=packed_id(session_id, step.request_number or 0))
    place = [pointer for *_, pointer in msgspec.msgpack.decode(step.spans)[:1]]
    return step.kind, step.name, step.depth, unpack(bytes(body.packed_content)), *place, *requests.values_list(*TOKENS)


def _leave_requests_to_copies(apps: Any, session_id: int, steps: Any, threads: Any) -> None:
    """Requests get new keys when they are read again. One that was pruned cannot be, and would part from its copy."""
    Request = apps.get_model("usage", "Request")
    Step = apps.get_model("agent_sessions", "Step")
    source_id = threads.get(pk=session_id).source_id
    numbers = set(steps.filter(gone=True, request_number__isnull=False).values_list("request_number", flat=True))
    for number in numbers - set(steps.filter(gone=False).values_list("request_number", flat=True)):
        request = Request.objects.filter(pk=packed_id(session_id, number))
        for other in Request.objects.filter(key__in=request.values("key")).values_list("pk", flat=True):
            holder = other >> NUMBER_BITS
            theirs = Step.objects.filter(id__range=id_range(holder), request_number=other - packed_id(holder, 0))
            if threads.filter(pk=holder, source=source_id).exists() and theirs.filter(gone=False).exists():
                request.delete()
                steps.filter(request_number=number).update(request_number=None)
                break


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0001_initial"),
        ("reviews", "0001_initial"),
        ("sources", "0001_initial"),
        ("sync", "0001_initial"),
        ("usage", "0001_initial"),
    ]

    run_before = [
        ("agent_sessions", "0002_index_gone_steps"),
        ("reviews", "0002_webhook_pause"),
        ("sync", "0002_remember_what_was_purged"),
        ("usage", "0002_same_call"),
    ]

    operations = [
        migrations.RunPython(mark_saved_copies, migrations.RunPython.noop, elidable=True),
        migrations.RunPython(mend_pruned_threads, migrations.RunPython.noop, elidable=True),
    ]
