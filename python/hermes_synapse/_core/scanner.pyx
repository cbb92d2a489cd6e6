# cython: auto_pickle=False, binding=False, always_allow_keywords=False
"""The secret filter's scanner over `str`. Texts are read in place, and come back as they are if nothing is found."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_Substring
from libc.stdlib cimport free
from libc.string cimport memcpy


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    object PyUnicode_New(Py_ssize_t length, Py_UCS4 highest)


cdef enum:
    # Below this many characters, a scan is over before another thread could make use of the GIL.
    LONG_TEXT = 8192
    # A stream that is undecided about more than this waits for a quarter more, so that rescans stay linear.
    EAGER_LIMIT = 2048


cdef inline syn_text view(text) except *:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}")
    return syn_text(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyUnicode_KIND(text), PyUnicode_IS_ASCII(text))


cdef inline char *append_ascii(char *end, text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    memcpy(end, <const char *>PyUnicode_DATA(text) + start, stop - start)
    return end + (stop - start)


cdef void *allocate(size_t count, size_t size) except NULL:
    cdef void *memory = PyMem_Calloc(count, size)
    if not memory:
        raise MemoryError
    return memory


@cython.final
cdef class Automaton:
    cdef syn_automaton *automaton
    cdef bytes tables
    cdef readonly tuple kinds

    def __cinit__(self, bytes tables not None, tuple kinds not None):
        self.tables = tables
        self.kinds = kinds
        self.automaton = syn_automaton_load(<const char *>tables, len(tables))
        if not self.automaton or self.automaton.kind_count != len(kinds):
            raise ValueError("the filter's tables are damaged")

    def __dealloc__(self):
        free(self.automaton)


@cython.final
@cython.internal
cdef class Sieves:
    """A sieve for each layer, for one thread at a time."""

    cdef syn_sieve *items
    cdef size_t count

    def __cinit__(self, size_t count):
        self.items = <syn_sieve *>allocate(count, sizeof(syn_sieve))
        self.count = count

    def __dealloc__(self):
        for i in range(self.count):
            syn_sieve_clear(&self.items[i])
        PyMem_Free(self.items)


@cython.final
cdef class Scanner:
    cdef syn_filter filter
    cdef tuple automata, kinds, markers
    cdef bytes names, spared
    cdef Sieves sieves  # for scans that hold the GIL
    cdef list idle_sieves  # for those that do not

    def __cinit__(self, automata, spared):
        cdef Automaton automaton
        self.automata = tuple(automata)
        cdef syn_layer *layers = <syn_layer *>allocate(len(self.automata), sizeof(syn_layer))
        self.filter.layers = layers
        kinds = []
        for i, automaton in enumerate(self.automata):
            layers[i] = syn_layer(automaton.automaton, len(kinds))
            kinds += automaton.kinds
        self.kinds = tuple(kinds)
        self.markers = tuple([f"[REDACTED:{kind}]" for kind in kinds])
        self.names = "".join([f"{kind}\n" for kind in kinds]).encode("ascii")
        self.spared = bytes([kind in spared for kind in kinds])
        self.filter = syn_filter(layers, len(self.automata), self.names, self.spared)
        self.sieves = Sieves(len(self.automata))
        self.idle_sieves = []

    def __dealloc__(self):
        PyMem_Free(<void *>self.filter.layers)

    cdef Sieves borrow_sieves(self):
        return self.idle_sieves.pop() if self.idle_sieves else Sieves(self.filter.layer_count)

    cdef int find(self, text, syn_piece *piece, syn_findings *findings) except -1:
        cdef syn_text characters = view(text)
        cdef bint done
        cdef Sieves sieves
        if characters.length < LONG_TEXT:
            done = syn_scan(&self.filter, self.sieves.items, characters, piece, findings)
        else:
            sieves = self.borrow_sieves()
            with nogil:
                done = syn_scan(&self.filter, sieves.items, characters, piece, findings)
            self.idle_sieves.append(sieves)
        if not done:
            raise MemoryError
        return 0

    cdef str marker(self, syn_finding finding):
        if not finding.quoting:
            return self.markers[finding.kind]
        quote = "\\" * (finding.quoting - 1) + '"'
        return f"{quote}{self.markers[finding.kind]}{quote}"

    cdef replace(self, text, const syn_findings *findings):
        if not findings.count:
            return text
        if PyUnicode_IS_ASCII(text):
            return self.replace_in_ascii(text, findings)
        cdef list parts = []
        cdef Py_ssize_t written = 0
        cdef syn_finding finding
        for finding in findings.items[:findings.count]:
            parts.append(PyUnicode_Substring(text, written, finding.start))
            parts.append(self.marker(finding))
            written = finding.end
        parts.append(PyUnicode_Substring(text, written, PyUnicode_GET_LENGTH(text)))
        return "".join(parts)

    cdef replace_in_ascii(self, text, const syn_findings *findings):
        """Copies the text once. A wider one may come out narrower, which only `join` finds out."""
        cdef Py_ssize_t length = PyUnicode_GET_LENGTH(text), written = 0
        cdef syn_finding finding
        for finding in findings.items[:findings.count]:
            length += len(self.marker(finding)) - <Py_ssize_t>(finding.end - finding.start)
        result = PyUnicode_New(length, 127)
        cdef char *end = <char *>PyUnicode_DATA(result)
        for finding in findings.items[:findings.count]:
            end = append_ascii(end, text, written, finding.start)
            marker = self.marker(finding)
            end = append_ascii(end, marker, 0, len(marker))
            written = finding.end
        append_ascii(end, text, written, PyUnicode_GET_LENGTH(text))
        return result

    cpdef redact(self, text):
        cdef syn_findings findings = syn_findings(NULL, 0, 0)
        try:
            self.find(text, NULL, &findings)
            return self.replace(text, &findings)
        finally:
            syn_findings_clear(&findings)

    def scan(self, text):
        cdef syn_findings findings = syn_findings(NULL, 0, 0)
        cdef syn_finding finding
        try:
            self.find(text, NULL, &findings)
            found = []
            for finding in findings.items[:findings.count]:
                found.append((self.kinds[finding.kind], finding.start, finding.end))
            return found
        finally:
            syn_findings_clear(&findings)

    def named_characters(self):
        cdef const syn_automaton *automaton
        cdef size_t layer, i
        named = []
        for layer in range(self.filter.layer_count):
            automaton = self.filter.layers[layer].automaton
            for i in range(1, automaton.range_count):
                if (automaton.ranges[i] >> 8) - (automaton.ranges[i - 1] >> 8) == 1:
                    named.append(chr(automaton.ranges[i - 1] >> 8))
        return "".join(named)

    def redact_batch(self, tuple texts not None):
        cdef size_t i, count = len(texts)
        cdef bint done = True
        cdef Sieves sieves
        cdef syn_text *views = <syn_text *>allocate(count, sizeof(syn_text))
        cdef syn_findings *findings = NULL
        try:
            findings = <syn_findings *>allocate(count, sizeof(syn_findings))
            for i in range(count):
                views[i] = view(texts[i])
            sieves = self.borrow_sieves()
            with nogil:
                for i in range(count):
                    done = done and syn_scan(&self.filter, sieves.items, views[i], NULL, &findings[i])
            self.idle_sieves.append(sieves)
            if not done:
                raise MemoryError
            return [self.replace(texts[i], &findings[i]) for i in range(count)]
        finally:
            if findings:
                for i in range(count):
                    syn_findings_clear(&findings[i])
            PyMem_Free(findings)
            PyMem_Free(views)


cdef Scanner default = None
cdef object make_default = None


def set_default(make):
    global make_default
    make_default = make


@cython.binding(True)
@cython.always_allow_keywords(True)
@cython.annotation_typing(False)
def redact(text: str) -> str:
    """`text` with each secret, e-mail address and phone number as `[REDACTED:kind]`. No setting changes this."""
    global default
    if default is None:
        default = make_default()
    return default.redact(text)


@cython.final
cdef class Stream:
    cdef Scanner scanner
    cdef syn_piece piece
    cdef syn_findings findings  # not yet written, or written but still able to grow
    cdef list held  # the stream from piece.offset on
    cdef uint64_t received, written, next_scan

    def __cinit__(self, Scanner scanner not None):
        self.scanner = scanner
        self.held = []
        self.piece.cursors = <syn_cursor *>allocate(scanner.filter.layer_count, sizeof(syn_cursor))

    def __dealloc__(self):
        PyMem_Free(self.piece.cursors)
        syn_findings_clear(&self.findings)

    def feed(self, chunk, bint last=False):
        cdef uint64_t offset = self.piece.offset
        text, edits = self.advance(chunk, last)
        return "".join([marker + text[start - offset:end - offset] for marker, start, end in edits])

    def edits(self, chunk, bint last=False):
        return self.advance(chunk, last)[1]

    cdef tuple advance(self, chunk, bint last):
        self.received += view(chunk).length
        self.held.append(chunk)
        if self.received < self.next_scan and not last:
            return "", []
        cdef str text = "".join(self.held)
        self.piece.last = last
        self.scanner.find(text, &self.piece, &self.findings)

        cdef uint64_t undecided = self.received - self.piece.settled
        cdef uint64_t keep_from = self.piece.settled - min(self.piece.settled, <uint64_t>SYN_CONTEXT)
        self.held = [text[keep_from - self.piece.offset:]]
        self.piece.offset = keep_from
        self.next_scan = self.received + (undecided // 4 if undecided > EAGER_LIMIT else 0)
        return text, self.settled_edits()

    cdef list settled_edits(self):
        cdef uint64_t settled = self.piece.settled
        cdef size_t finished = 0
        cdef syn_finding finding
        cdef list edits = []
        cdef str marker = ""
        for finding in self.findings.items[:self.findings.count]:
            if finding.start >= settled:
                break
            if finding.start >= self.written:
                edits.append((marker, self.written, finding.start))
                marker = self.scanner.marker(finding)
            self.written = max(self.written, finding.end)
            finished += finding.end < settled
        syn_findings_drop_first(&self.findings, finished)
        edits.append((marker, self.written, max(self.written, settled)))
        self.written = max(self.written, settled)
        return edits
