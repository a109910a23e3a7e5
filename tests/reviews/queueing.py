"""Working through a queue by the API. A queue is its route, as the `make` fixture gives it."""

DONE = {"text": "Done?", "options": ["Yes", "Partly", "No", "Not applicable"]}
SAFE = {"text": "Safe?", "options": ["Yes", "No"]}


def score(api, queue, session, *answers, **fields):
    keys = [question["key"] for question in api.get(queue)["rubrics"][0]["questions"]]
    body = {"state": "submitted", "answers": dict(zip(keys, answers, strict=False)), **fields}
    return api.call("PUT", f"{queue}/sessions/{session.pk}/review", body)


def next_for(api, queue, **query):
    return api.call("POST", f"{queue}/next", **query).json()["session_id"]
