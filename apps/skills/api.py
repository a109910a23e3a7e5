from ninja import Router

from apps.configfiles.schema import ConfigKind
from apps.configs.api import add_routes

router = Router(tags=["Skills"])
add_routes(router, ConfigKind.SKILL, "/skills")
