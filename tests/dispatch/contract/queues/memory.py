from contextlib import contextmanager

SHARED = False


@contextmanager
def service(folder):
    yield lambda: None
