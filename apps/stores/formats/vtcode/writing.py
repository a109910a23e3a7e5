"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Copies, Web, Writing
from apps.stores.formats.vtcode import copying, layout

WRITING = Writing(
    new_store_folders=(layout.HISTORY,),
    copies=Copies(copying.save_conversation, copying.LACKS),
    web=Web(router="apps.stores.formats.vtcode.web.api.router"),
)
