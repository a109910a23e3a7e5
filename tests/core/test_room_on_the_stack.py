import resource

from apps.core.stack import with_room


def descend(depth):
    """Calls at every depth, and so at each edge between two blocks of frames."""
    for _ in range(100):
        (lambda: None)()
    return depth and descend(depth - 1)


def test_deep_calls_do_not_keep_asking_the_system_for_memory():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt

    assert with_room(lambda times: [descend(600) for _ in range(times)])(times=20) == [0] * 20
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 200
