from django.contrib import admin

from apps.configfiles.schema import Kind
from apps.configs.entry_admin import EntryAdmin
from apps.configs.models import InstructionFile, SettingsFile


@admin.register(InstructionFile)
class InstructionFileAdmin(EntryAdmin):
    kind = Kind.INSTRUCTIONS


@admin.register(SettingsFile)
class SettingsFileAdmin(EntryAdmin):
    kind = Kind.SETTINGS
