"""Passing what people attached to a session on to the copy that takes its place."""

from typing import Any

from apps.reviews.models import Assignment, Delivery, Item, Review, Tag, Thread, Verdict


def pass_on_reviews(old_id: int, new_id: int, **_: Any) -> None:
    """Move it all. Where both have one of a kind, such as one person's verdict, each keeps its own."""
    Thread.objects.filter(session=old_id).update(session=new_id)
    Delivery.objects.filter(session=old_id).update(session=new_id)
    if not Assignment.objects.filter(session=new_id).exists():
        Assignment.objects.filter(session=old_id).update(session=new_id)
    for model, one_for_each in ((Tag, "name"), (Verdict, "author"), (Item, "queue")):
        taken = model.objects.filter(session=new_id).values(one_for_each)
        model.objects.filter(session=old_id).exclude(**{f"{one_for_each}__in": taken}).update(session=new_id)
    for item in Item.objects.filter(session=old_id):
        kept = Item.objects.get(session=new_id, queue=item.queue_id)
        Review.objects.filter(item=item).exclude(reviewer__in=kept.reviews.values("reviewer")).update(item=kept)
