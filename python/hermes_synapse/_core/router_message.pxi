# A message, and the checks and encodings of its texts.

cdef inline int _check_name(object value, str what) except -1:
    if value is not None and not PyUnicode_Check(value):
        raise TypeError(f"{what} must be a str or None, not {type(value).__name__}")
    return 0


cdef inline object _utf8(object text, syn_bytes *view):
    """Points `view` at the text's UTF-8, and returns the object that owns those bytes."""
    cdef Py_ssize_t size
    if PyUnicode_IS_ASCII(text):
        view.data = <const char *>PyUnicode_DATA(text)
        view.size = PyUnicode_GET_LENGTH(text)
        return text
    try:
        view.data = PyUnicode_AsUTF8AndSize(text, &size)
        view.size = size
        return text
    except UnicodeEncodeError:
        return _view(PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass"), view)


cdef object _view(object value, syn_bytes *view):
    """Like `_utf8` for any value. What is neither str nor bytes is absent."""
    if PyUnicode_Check(value):
        return _utf8(value, view)
    if PyBytes_Check(value):
        view[0] = syn_bytes(PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value))
    else:
        view[0] = syn_bytes(NULL, 0)
    return value


cdef inline object _topic_utf8(object topic, syn_bytes *view):
    if not PyUnicode_Check(topic):
        raise TypeError(f"a topic must be a str, not {type(topic).__name__}")
    if PyUnicode_GetLength(topic) > SYN_TOPIC_MAX_BYTES:
        raise _topic_error(SYN_TOPIC_TOO_LONG)
    return _utf8(topic, view)


cdef object _topic_error(syn_topic_status status):
    if status == SYN_TOPIC_EMPTY:
        return InputError("a topic cannot be empty")
    if status == SYN_TOPIC_TOO_LONG:
        return LimitError(f"the topic is past the limit of {<int>SYN_TOPIC_MAX_BYTES:,} bytes")
    if status == SYN_TOPIC_TOO_MANY_PARTS:
        return LimitError(f"the topic is past the limit of {<int>SYN_TOPIC_MAX_PARTS} parts")
    if status == SYN_TOPIC_REST_NOT_LAST:
        return InputError("** stands for the rest of a topic, so it must be the last part of a pattern")
    return MemoryError()


@cython.final
@cython.freelist(8)
@cython.trashcan(True)  # A message can be the payload of a message, to any depth.
cdef class Message:
    """What was published. It cannot be changed, and all subscribers get the same object."""

    cdef readonly object topic, payload, sender, session_id, trace_id
    cdef readonly double sent_at
    cdef Mailbox _replies  # of the request that this message is, or None

    def __init__(self, topic, payload=None, sender=None, session_id=None, trace_id=None, sent_at=None):
        cdef syn_bytes text
        if self.topic is not None:
            raise AttributeError("a message cannot be changed")
        _topic_utf8(topic, &text)
        _check_names(sender, session_id, trace_id)
        self.sent_at = unix_time() if sent_at is None else sent_at
        self._fill(topic, payload, sender, session_id, trace_id)

    cdef inline void _fill(self, topic, payload, sender, session_id, trace_id) noexcept:
        self.topic = topic
        self.payload = payload
        self.sender = sender
        self.session_id = session_id
        self.trace_id = trace_id

    def reply(self, value=None):
        """Answers a request. False if nobody waits: it was no request, is answered already, or has timed out."""
        answer = (True, value)
        if self._replies is None or self._replies.closed:
            return False
        Subscription.close(self._replies)  # First: waking the requester may let another thread in, with its answer.
        _put(self._replies, answer)
        return True

    def __reduce__(self):
        return Message, (self.topic, self.payload, self.sender, self.session_id, self.trace_id, self.sent_at)

    def __repr__(self):
        # Without the payload, which may be huge or secret.
        return f"<Message {self.topic!r} from {self.sender!r}>"


cdef inline int _check_names(object sender, object session_id, object trace_id) except -1:
    _check_name(sender, "sender")
    _check_name(session_id, "session_id")
    return _check_name(trace_id, "trace_id")
