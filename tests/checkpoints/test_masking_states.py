import json

import pytest

from apps.checkpoints.masking import masked_state
from apps.lib.text import safe_value

SECRET = {"password": "hunter2-hunter2"}


@pytest.mark.parametrize(
    "state", [7, {"messages": "none"}, {"a": SECRET, "messages": [SECRET, "\0", SECRET], **SECRET}]
)
def test_masking_message_by_message_equals_masking_the_whole(state):
    known = {}

    for _ in range(2):
        assert json.loads(masked_state(json.dumps(state).encode(), known)) == safe_value(state)
