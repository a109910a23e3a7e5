from apps.sessions.models import Session
from apps.sync.adding import add_source, stores_in
from apps.sync.run import sync_source


def import_store(folder, kind=None, **settings):
    """Register and sync the one store in a folder, and return its source."""
    [store] = stores_in(folder, kind)
    return sync_source(add_source(store, **settings)).source


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def snapshot(source):
    """All that a person can see of a source, without the ids and clocks that differ between two imports."""
    unstable = {"id", "source_id", "parent_id", "revision", "active_at", "precedence"}
    unstable |= {"copy_of_id", "is_duplicate", "visibility"}  # The second import is a copy of the first.
    fields = [field.attname for field in Session._meta.fields if field.attname not in unstable]
    sessions = {
        session.native_id: {
            **{name: getattr(session, name) for name in fields},
            "parent": session.parent and session.parent.native_id,
            "steps": [_step(step) for step in session.steps.select_related("body")],
            "checkpoints": list(session.checkpoints.order_by("position").values_list("key", "parent_key", "gone")),
        }
        for session in source.sessions.all()
    }
    return {"sessions": sessions, "problems": sorted(problem.message for problem in source.problems.all())}


def _step(step):
    hidden = {"id", "digest", "revision", "request_number", "spans"}
    columns = {field.name: getattr(step, field.name) for field in step._meta.fields if field.name not in hidden}
    return {**columns, "content": step.body.content, "output": step.body.output}
