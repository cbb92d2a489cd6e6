from hermes_synapse._core.record import Record

def pack_envelope(record: Record) -> bytes: ...
def pack_state(record: Record) -> bytes:
    """With the result."""

def unpack(envelope: bytes, state: bytes) -> Record:
    """Raises StorageError if either part is damaged or of a newer version."""
