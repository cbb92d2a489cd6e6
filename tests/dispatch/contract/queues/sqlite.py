from contextlib import contextmanager
from itertools import count

SHARED = True


@contextmanager
def service(folder):
    numbers = count()
    yield lambda: f"sqlite:///{folder / f'{next(numbers)}.db'}"
