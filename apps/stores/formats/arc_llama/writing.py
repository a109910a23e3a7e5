"""What Tracedesk can write to such a store."""

from apps.stores.editing.chats import Chats
from apps.stores.editing.contract import Copies, Writing
from apps.stores.formats.arc_llama import copying, exchange, layout
from apps.stores.formats.arc_llama.chat_files import ChatFiles

WRITING = Writing(
    new_store_folders=(layout.CHATS,),
    copies=Copies(copying.save_conversation, copying.LACKS),
    chats=Chats(ChatFiles, exchange.export, exchange.chats_in_file, exchange.import_chats),
)
