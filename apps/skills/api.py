from ninja import Router

from apps.configs.routes import add_routes
from apps.stores.configs.schema import Kind

router = Router(tags=["Skills"])
add_routes(router, Kind.SKILL, "/skills")
