# cython: auto_pickle=False
"""Records as the SQLite queue stores them. Spelling their times as JSON would cost more than the SQL does.

Each part is a version byte, its fields in a fixed order, and the JSON of the payload or result. A count is a varint, a
time a little-endian double, and a text its length as a varint and then UTF-8.
"""

from hermes_synapse.errors import StorageError

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from hermes_synapse._core.record cimport Record

cdef enum:
    VERSION = 1
    LONGEST_NUMBER = 10
    FIELDS = 20  # More than either part has.

cdef tuple STATUSES = ("waiting", "running", "done", "failed", "cancelled")


cdef unsigned char *put_count(unsigned char *out, uint64_t value) noexcept:
    while value > 127:
        out[0] = <unsigned char>(value | 128)
        out, value = out + 1, value >> 7
    out[0] = <unsigned char>value
    return out + 1


cdef unsigned char *put_real(unsigned char *out, double value) noexcept:
    cdef uint64_t bits
    cdef int place
    memcpy(&bits, &value, 8)
    for place in range(8):
        out[place] = <unsigned char>(bits >> (8 * place))
    return out + 8


cdef bytes pack(unsigned char *numbers, unsigned char *end, tuple texts, bytes value):
    """The version, the bytes from `numbers` to `end`, the texts and the value."""
    cdef list parts = [(<str>text).encode("utf-8", "surrogatepass") if text else b"" for text in texts]
    cdef Py_ssize_t size = len(value)
    cdef bytes part
    for part in parts:
        end = put_count(end, len(part))
        size += len(part)
    parts.append(value)
    cdef bytes packed = PyBytes_FromStringAndSize(NULL, 1 + (end - numbers) + size)
    cdef char *out = PyBytes_AS_STRING(packed)
    out[0] = VERSION
    memcpy(out + 1, numbers, end - numbers)
    out += 1 + (end - numbers)
    for part in parts:
        memcpy(out, PyBytes_AS_STRING(part), len(part))
        out += len(part)
    return packed


def pack_envelope(Record r not None):
    cdef unsigned char numbers[FIELDS * LONGEST_NUMBER]
    cdef unsigned char *end = put_count(put_count(numbers, r.priority), r.retries)
    end = put_real(put_real(put_real(end, r.backoff), r.timeout), r.created)
    texts = r.id, r.type, r.goal, r.context, r.peer, r.batch, r.target, r.parent, r.digest
    return pack(numbers, end, texts, r.payload)


def pack_state(Record r not None):
    cdef unsigned char numbers[FIELDS * LONGEST_NUMBER]
    cdef unsigned char *end = put_count(numbers, STATUSES.index(r.status))
    end = put_count(end, r.lapsed | r.erased << 1)
    end = put_count(put_count(put_count(end, r.attempts), r.passes), r.token)
    end = put_real(put_real(put_real(end, r.due), r.expires), r.lease_until)
    end = put_real(put_real(put_real(end, r.started), r.finished), r.progress)
    return pack(numbers, end, (r.agent, r.error, r.note), r.result)


@cython.final
cdef class Reader:
    cdef const unsigned char *at
    cdef const unsigned char *end

    cdef int start(self, bytes data) except -1:
        """The caller keeps `data` alive."""
        self.at = <const unsigned char *>PyBytes_AS_STRING(data)
        self.end = self.at + len(data)
        cdef int version = self.take(1)[0]
        if version != VERSION:
            raise StorageError(f"a stored task is damaged, or its format {version} needs a newer hermes-synapse")
        return 0

    cdef const unsigned char *take(self, uint64_t size) except NULL:
        if size > <uint64_t>(self.end - self.at):
            raise ValueError
        self.at += size
        return self.at - size

    cdef uint64_t count(self) except? 0:
        cdef uint64_t value = 0, byte
        cdef int shift
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError

    cdef double real(self) except? -1:
        cdef const unsigned char *data = self.take(8)
        cdef uint64_t bits = 0
        cdef double value
        cdef int place
        for place in range(8):
            bits |= <uint64_t>data[place] << (8 * place)
        memcpy(&value, &bits, 8)
        return value

    cdef list texts(self, int number):
        cdef uint64_t sizes[FIELDS]
        cdef int place
        for place in range(number):
            sizes[place] = self.count()
        return [
            PyUnicode_DecodeUTF8(<const char *>self.take(sizes[place]), sizes[place], "surrogatepass")
            for place in range(number)
        ]

    cdef bytes rest(self):
        if self.at == self.end:
            raise ValueError
        return PyBytes_FromStringAndSize(<const char *>self.at, self.end - self.at)


def unpack(envelope, state):
    cdef Record r = Record.__new__(Record)
    cdef Reader read = Reader.__new__(Reader)
    cdef uint64_t flags
    try:
        if type(envelope) is not bytes or type(state) is not bytes:
            raise ValueError
        read.start(envelope)
        r.priority = <int>read.count()
        r.retries = <int>read.count()
        r.backoff = read.real()
        r.timeout = read.real()
        r.created = read.real()
        r.id, r.type, r.goal, r.context, r.peer, r.batch, r.target, r.parent, r.digest = read.texts(9)
        r.payload = read.rest()

        read.start(state)
        r.status = STATUSES[read.count()]
        flags = read.count()
        r.lapsed, r.erased = flags & 1, flags >> 1 & 1
        r.attempts = <int>read.count()
        r.passes = <int>read.count()
        r.token = <long long>read.count()
        r.due = read.real()
        r.expires = read.real()
        r.lease_until = read.real()
        r.started = read.real()
        r.finished = read.real()
        r.progress = read.real()
        r.agent, r.error, r.note = read.texts(3)
        r.result = read.rest()
    except (ValueError, IndexError):
        raise StorageError("a stored task is damaged") from None
    return r
