from django.contrib import admin

from apps.configfiles.schema import Kind
from apps.configs.admin import EntryAdmin
from apps.skills.models import Skill

admin.site.register(Skill, EntryAdmin, kind=Kind.SKILL)
