"""Sessions in which a program is missing, which is a finding once several have it."""

from datetime import timedelta

from django.utils import timezone

from apps.findings.models import Occurrence
from tests.findings.sighted import examine
from tests.formats.claude_code.writer import START, Transcript


def missing(program):
    return f"bash: {program}: command not found"


def plant(store, program="pytest", sessions=3, *, start=START, cwd="/home/dev/shop", **settings):
    """Write and examine the sessions, and return the finding's id."""
    for number in range(sessions):
        name = f"{store.name}-{program}-{start:%j%H%M%S}-{number}"
        talk = Transcript(store, name, cwd=cwd, start=start + timedelta(minutes=number)).prompt(f"Task {name}")
        talk.call("Bash", {"command": f"{program} -q"}, missing(program), failed=True)
        talk.call("Bash", {"command": f"uv run {program} -q"}, "3 passed", seconds=20)
    examine(store, **settings)
    return Occurrence.objects.filter(title__contains=program)[0].found_as_id


def later():
    return timezone.now() + timedelta(minutes=1)
