from django.contrib import admin

from apps.configfiles.schema import Kind
from apps.configs.entry_admin import EntryAdmin
from apps.skills.models import Skill


@admin.register(Skill)
class SkillAdmin(EntryAdmin):
    kind = Kind.SKILL
