from contextlib import contextmanager

from tests.support.nats import Server

SHARED = True


@contextmanager
def service(folder):
    with Server(folder) as server:
        yield server.new_url
