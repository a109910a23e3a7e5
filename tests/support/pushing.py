from django.db.models import Sum
from django.utils import timezone

from apps.purge.removal import purge_family
from apps.sessions.models import Image
from apps.usage.figures import Figures
from apps.usage.models import ModelUse, ToolError, ToolUse
from tests.support.stores import snapshot

FIGURES = (
    *("prompts", "tool_calls", "tool_errors", "tool_ms", "active_ms", "requests", "model_names", "subagent_count"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "total_cost_microdollars"),
    *("started_at", "ended_at"),
)


def forget(source, native_id):
    """Have a laptop lose a session without a purge, as through its retention period."""
    purge_family(source, source.sessions.get(native_id=native_id).pk, expired_at=timezone.now())


def mirrored(source):
    """All that must be the same on a laptop and on the server that it pushes to."""
    seen = snapshot(source) | {"problems": sorted(problem.message for problem in source.problems.open())}
    for session in seen["sessions"].values():
        del session["unit"], session["title_is_borrowed"]
    sessions = source.sessions.order_by("native_id", "replaced")
    seen["states"] = [
        [(each.state, each.metadata) for each in row.checkpoints.order_by("position")] for row in sessions
    ]
    seen["images"] = [
        [bytes(image.data) for image in Image.objects.filter(step__in=row.steps).order_by("step", "number")]
        for row in sessions
    ]
    seen["errors"] = _rows(ToolError.objects.filter(session__source=source), "tool", "message")
    seen["configs"] = {
        (entry.address, entry.gone): (
            *(entry.kind, entry.name, entry.fields_json, entry.revision, entry.changed_at),
            list(entry.revisions.order_by("number").values_list("action", "fields_json", "effective_at")),
        )
        for entry in source.config_entries.all()
    }
    return seen | {"figures": figures(source)}


def figures(source):
    """What totals-only sharing keeps. That leaves out which commands the shell calls ran."""
    by_tool = ToolUse.objects.filter(session__source=source).values("session", "quarter", "tool")
    sums = {f"all_{name}": Sum(name) for name in ("calls", "errors", "denials")}
    return [
        _rows(source.sessions, *FIGURES),
        _rows(ModelUse.objects.filter(session__source=source), "quarter", "model", "tier", *Figures._fields),
        _rows(by_tool.annotate(**sums), "quarter", "tool", *sums),
    ]


def _rows(rows, *columns):
    return sorted(rows.values_list(*columns), key=repr)
