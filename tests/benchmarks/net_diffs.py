"""Counts the files whose edits compose, over every session in the data folder.

python manage.py shell -c "from tests.benchmarks.net_diffs import main; main()"
"""

from collections import Counter

from apps.sessions.edited_files import edited_files
from apps.sessions.models import Session
from apps.sessions.net_diffs import bodies_of, net_diffs
from apps.sessions.subagents import editing_subagents


def main():
    counts = Counter()
    for session in Session.objects.top_level().with_sources():
        for file in edited_files(session, editing_subagents(session)):
            if len(file.edits) < 2:
                continue
            runs = [each.run for each in net_diffs(file.edits, bodies_of(file.edits))]
            kind = session.source.kind
            counts[kind, "files with two or more edits"] += 1
            counts[kind, "files with one diff"] += len(runs) == 1
            counts[kind, "edits"] += len(file.edits)
            counts[kind, "diffs"] += len(runs)
            for run in runs[1:]:
                counts[kind, f"breaks: {run.obstacle.name.lower()}"] += 1
    for (kind, name), count in sorted(counts.items()):
        print(f"{kind:14}{name:32}{count:6}")
