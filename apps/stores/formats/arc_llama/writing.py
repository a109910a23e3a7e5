"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Writing
from apps.stores.formats.arc_llama import operations

WRITING = Writing(new_store_folders=operations.NEW_STORE_FOLDERS)
