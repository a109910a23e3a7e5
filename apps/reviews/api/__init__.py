from ninja import Router

from apps.reviews.api import comments, handover, queues, scoring, webhook
from apps.reviews.effect import api as effect

router = Router()
for part in (comments, handover, queues, scoring, effect, webhook):
    router.add_router("", part.router)
