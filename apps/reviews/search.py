from collections.abc import Iterator

from django.urls import reverse

from apps.accounts.models import User
from apps.reviews.access import visible_comments
from apps.search.providers import Hit
from apps.search.query import Query


def find_comments(user: User, query: Query) -> Iterator[Hit]:
    fields = ("body", "author__username", "thread", "thread__session", "thread__step_key")
    # Matched here, since neither database folds case as search does.
    for body, author, thread_id, session_id, step_key in visible_comments(user).values_list(*fields):
        if query.matches(body):
            url = reverse("reviews:thread", args=[thread_id])
            yield Hit(f"Comment by {author}", url, "Comment", body, session_id, step_key or None)
