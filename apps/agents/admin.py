from django.contrib import admin

from apps.agents.models import Agent
from apps.configs.entry_admin import EntryAdmin
from apps.stores.configs.schema import Kind


@admin.register(Agent)
class AgentAdmin(EntryAdmin):
    kind = Kind.AGENT
