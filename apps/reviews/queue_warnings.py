"""Which of a queue's reviewers cannot do their part, in words for the page and the API."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import Count, F, OuterRef

from apps.accounts.models import User
from apps.core.templatetags.formats import counted
from apps.reviews.access import reads, why_not_reviewing
from apps.reviews.models import Item, Queue


def warnings_of(queues: Collection[Queue], user: User) -> dict[int, list[str]]:
    """By queue id. A closed queue has none, since nobody has a part left in it."""
    open_queues = [queue for queue in queues if not queue.closed]
    unreadable = _unreadable_counts(open_queues, user)
    warnings: dict[int, list[str]] = {queue.pk: [] for queue in queues}
    for queue in open_queues:
        for person in sorted(queue.reviewers.all(), key=lambda each: each.username.lower()):
            count = unreadable[queue.pk][person.pk]
            if not person.can_review:
                warnings[queue.pk].append(f"{person} is {why_not_reviewing(person)} and gives no more reviews.")
            elif count:
                warnings[queue.pk].append(f"{person} cannot read {counted(count, 'session')} in the queue.")
    return warnings


def _unreadable_counts(queues: Collection[Queue], user: User) -> dict[int, Counter[int]]:
    """By queue id and reviewer id, how many of the sessions that this person can read the reviewer cannot."""
    items = Item.objects.visible_to(user).filter(queue__in=queues).annotate(member=F("queue__reviewers"))
    hidden = items.exclude(reads("member", OuterRef("session")))
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for queue_id, person_id, count in hidden.values_list("queue", "member").annotate(count=Count("pk")):
        counts[queue_id][person_id] = count
    return counts
