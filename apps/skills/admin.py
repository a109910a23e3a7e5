from django.contrib import admin

from apps.configfiles.schema import ConfigKind
from apps.configs.admin import EntryAdmin
from apps.skills.models import Skill

admin.site.register(Skill, EntryAdmin, kind=ConfigKind.SKILL)
