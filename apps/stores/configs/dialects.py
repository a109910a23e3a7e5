"""Every dialect, by id."""

from apps.stores.configs.places import AGENTS, SHARED_INSTRUCTIONS, SHARED_SKILL

DIALECTS = {dialect.id: dialect for configs in AGENTS.values() for dialect in configs.dialects}
DIALECTS |= {dialect.id: dialect for dialect in (SHARED_INSTRUCTIONS, SHARED_SKILL)}
