from ninja import Router

from apps.reviews.api import comments, handover, queues, webhook
from apps.reviews.effect import api as effect

router = Router()
for part in (comments, handover, queues, effect, webhook):
    router.add_router("", part.router)
