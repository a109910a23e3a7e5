from django.contrib import admin

from apps.configs.entry_admin import EntryAdmin
from apps.configs.models import InstructionFile, SettingsFile
from apps.stores.configs.schema import Kind


@admin.register(InstructionFile)
class InstructionFileAdmin(EntryAdmin):
    kind = Kind.INSTRUCTIONS


@admin.register(SettingsFile)
class SettingsFileAdmin(EntryAdmin):
    kind = Kind.SETTINGS
