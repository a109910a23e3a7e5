"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Writing
from apps.stores.formats.tinycortex import operations

WRITING = Writing(new_store_folders=operations.NEW_STORE_FOLDERS)
