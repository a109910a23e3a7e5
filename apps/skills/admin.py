from django.contrib import admin

from apps.configs.entry_admin import EntryAdmin
from apps.skills.models import Skill
from apps.stores.configs.schema import Kind


@admin.register(Skill)
class SkillAdmin(EntryAdmin):
    kind = Kind.SKILL
