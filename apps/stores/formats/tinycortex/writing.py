"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Copies, Web, Writing
from apps.stores.formats.tinycortex import copying, layout

WRITING = Writing(
    new_store_folders=(layout.EPISODIC,),
    copies=Copies(copying.save_conversation, copying.LACKS, dated_by_messages=True),
    web=Web(router="apps.stores.formats.tinycortex.web.api.router"),
)
