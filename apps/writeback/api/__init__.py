from ninja import Router

from apps.writeback.api import changes, crabtalk, stores, tinyagents, tinycortex, vtcode

router = Router()
for module in (changes, crabtalk, stores, tinyagents, tinycortex, vtcode):
    router.add_router("", module.router)
