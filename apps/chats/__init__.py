"""Creating and organising arc-llama chats."""
