import resource
import traceback

from django.db import connection

from apps.core.stack import FRAME_WORDS, with_room


def descend(depth):
    """Calls at every depth, and so at each edge between two blocks of frames."""
    for _ in range(100):
        (lambda: None)()
    return depth and descend(depth - 1)


def test_deep_calls_do_not_keep_asking_the_system_for_memory():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt

    assert with_room(lambda times: [descend(600) for _ in range(times)])(times=20) == [0] * 20
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 200


def test_every_request_has_that_room(signed_in):
    frames = []

    def note(execute, *statement):
        frames.extend(frame.f_code.co_stacksize for frame, _ in traceback.walk_stack(None))
        return execute(*statement)

    with connection.execute_wrapper(note):
        signed_in.get("/")

    assert FRAME_WORDS in frames
