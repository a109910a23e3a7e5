"""Opening everything that shows a session, as a person and as a script."""

SESSION_PAGES = ["", "trace/", "changes/", "raw/", "checkpoints/", "outline/"]
SESSION_ROUTES = [
    "",
    "/steps",
    "/trace",
    "/checkpoints",
    *(f"/export?format={x}" for x in ("markdown", "json", "atif")),
]
OVERVIEWS = ["/", "/usage/", "/tools/", "/files/", "/sources/", "/configs/", "/search/?q=the", "/sessions.csv"]
OVERVIEW_ROUTES = ["/sessions?include_subagents=true", "/usage", "/tools", "/files", "/problems", "/search?q=the"]


def session_addresses(session, steps=1):
    page, route = f"/sessions/{session.pk}/", f"/api/v1/sessions/{session.pk}"
    addresses = [*(page + each for each in SESSION_PAGES), *(route + each for each in SESSION_ROUTES)]
    for step in session.steps.order_by("-pk")[:steps]:
        addresses += [f"{page}{each}?step={step.key}" for each in ("step/", "step/body/", "raw/")]
        addresses.append(f"{route}/steps/{step.key}/raw")
    for checkpoint in session.checkpoints.order_by("-pk")[:steps]:
        addresses += [f"{route}/checkpoints/{checkpoint.key}{each}" for each in ("", "/diff")]
    return addresses


def overview_addresses():
    return [*OVERVIEWS, *(f"/api/v1{route}" for route in OVERVIEW_ROUTES)]


def open_all(client, addresses):
    for address in addresses:
        response = client.get(address)
        assert response.status_code in (200, 302, 404), address
        response.getvalue()


def assert_only_proper_problems(source):
    assert [problem.message for problem in source.problems.all() if "Tracedesk failed" in problem.cause] == []


def look_around(client, source, rng):
    assert_only_proper_problems(source)
    sessions = list(source.sessions.order_by("native_id"))
    addresses = [address for session in sessions for address in session_addresses(session)]
    open_all(client, [*rng.sample(addresses, min(4, len(addresses))), rng.choice(overview_addresses())])
