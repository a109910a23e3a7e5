from importlib import import_module

from django.apps import apps

from apps.reviews.comments import start_thread
from apps.reviews.models import Comment, Review, Thread
from tests.reviews.queueing import score


def test_an_upgrade_masks_what_older_rules_let_into_comments_notes_and_quotes(api, admin, make, session):
    queue, key = make(), session.steps[1].key
    start_thread(session, "Why?", step_key=key, by=admin)
    score(api, queue, session, "Yes", evidence=[key])
    missed = "export DB_PASSWORD=q8Zr41vKx0pLm"
    Thread.objects.update(quote=missed)
    Comment.objects.update(body=missed)
    Review.objects.update(note=missed, evidence=[{"step_key": key, "position": 2, "quote": missed}])

    import_module("apps.reviews.migrations.0003_mask_again").mask_again(apps, None)

    shown = str([api.items(f"/sessions/{session.pk}/comments"), api.get(f"{queue}/results")])
    assert (shown.count("export DB_PASSWORD="), "q8Zr41" in shown) == (4, False)
