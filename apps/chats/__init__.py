"""Creating and organising the sessions of the formats that offer chats."""
