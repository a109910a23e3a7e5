"""The facts that Tracedesk adds to a session. No record holds them, so they outlast every replacement."""

IS_COPY = "Saved as a copy"  # The calls that are marked as inherited stay so.
EARLIER_HOLDERS = "Earlier sessions with this id"  # The number tells it from each of them.
STANDS_APART = "Written through Tracedesk"  # It was put beside its equal on purpose, so it is no duplicate.
ADDED_FACTS = (IS_COPY, EARLIER_HOLDERS, STANDS_APART)
