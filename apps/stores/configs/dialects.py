"""Every dialect, by id."""

from apps.stores.configs import crabtalk_schema, documents, servers
from apps.stores.configs.schema import Dialect

DIALECTS = {
    value.id: value
    for module in (crabtalk_schema, documents, servers)
    for value in vars(module).values()
    if isinstance(value, Dialect)
}
