from django.contrib import admin

from apps.agents.models import Agent
from apps.configfiles.schema import Kind
from apps.configs.entry_admin import EntryAdmin


@admin.register(Agent)
class AgentAdmin(EntryAdmin):
    kind = Kind.AGENT
