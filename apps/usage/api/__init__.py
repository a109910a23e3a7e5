from ninja import Router

from apps.usage.api import files, prices, tools, usage

router = Router()
for module in (usage, prices, tools, files):
    router.add_router("", module.router)
