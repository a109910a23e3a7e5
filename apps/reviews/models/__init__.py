from apps.reviews.models.comments import Comment, Notification, Thread
from apps.reviews.models.handover import Assignment, Grade, Tag, Verdict
from apps.reviews.models.queues import Item, Queue, Review, Rubric, State
from apps.reviews.models.saved_filters import SavedFilter
from apps.reviews.models.webhook import Delivery, Event, Webhook

__all__ = [
    "Assignment",
    "Comment",
    "Delivery",
    "Event",
    "Grade",
    "Item",
    "Notification",
    "Queue",
    "Review",
    "Rubric",
    "SavedFilter",
    "State",
    "Tag",
    "Thread",
    "Verdict",
    "Webhook",
]
