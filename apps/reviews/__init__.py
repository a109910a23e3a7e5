"""Comments, hand-over, queues and the webhook: reviewing sessions together."""
