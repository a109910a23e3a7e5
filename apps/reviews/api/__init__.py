from ninja import Router

from apps.reviews.api import comments, handover, queues, webhook

router = Router()
for part in (comments, handover, queues, webhook):
    router.add_router("", part.router)
