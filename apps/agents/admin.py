from django.contrib import admin

from apps.agents.models import Agent
from apps.configfiles.schema import ConfigKind
from apps.configs.admin import EntryAdmin

admin.site.register(Agent, EntryAdmin, kind=ConfigKind.AGENT)
