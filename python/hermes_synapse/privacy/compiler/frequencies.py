"""Roughly how often each symbol comes in prose, code and logs. This steers speed alone, never what is found."""

_SHARES = {
    b" ": 0.15,
    b"etaoinsr": 0.05,
    b"lcdumphfg": 0.018,
    b"0123456789": 0.012,
    b'wybvkx\n".,:_-()/=': 0.006,
    bytes(range(256)): 0.0005,
}

FREQUENCIES = tuple(next(share for group, share in _SHARES.items() if symbol in group) for symbol in range(256))
