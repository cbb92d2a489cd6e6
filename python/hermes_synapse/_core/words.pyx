"""The tokeniser, token counts, and batches of texts as word numbers."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport (
    PyUnicode_AsUCS4Copy,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
)
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from hermes_synapse._core cimport text_c as c

from hermes_synapse.errors import InputError

STOP = c.SYN_STOP
FIRST_PERSON = c.SYN_FIRST_PERSON
TIME_WORD = c.SYN_TIME_WORD
WEAK_SHIFT = c.SYN_WEAK_SHIFT
SHORTEST_TAIL = c.SYN_SHORTEST_TAIL
TAIL_MARK = c.SYN_TAIL_MARK.decode("utf-8")

cdef enum:
    # Characters. Less work than this takes less time than winning the GIL back.
    LONG_WORK = 16384


cdef c.syn_text borrow(text) except *:
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    return c.syn_text(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyUnicode_KIND(text))


cdef bint has_stem(c.syn_word word) noexcept:
    """Numbers, hashes and other scripts have none, which spares the stemmers most of a large vocabulary."""
    return word.size > 2 and c.syn_word_is_alphabetic(word)


def tokenize(text, bint portable=False):
    cdef c.syn_tokeniser t
    cdef size_t i, count
    cdef list tokens = []
    c.syn_tokeniser_start(&t, borrow(text), c.SYN_TOKENISE_PORTABLY if portable else 0)
    while count := c.syn_tokeniser_next(&t):
        for i in range(count):
            tokens.append(decoded(c.syn_word(t.bytes + t.tokens[i].start, t.tokens[i].size)))
    return tokens


def simplified(text):
    cdef c.syn_text given = borrow(text)
    if given.width == 1:
        return text
    cdef size_t i
    cdef Py_UCS4 *points = PyUnicode_AsUCS4Copy(text)
    try:
        for i in range(given.length):
            points[i] = c.syn_simplified(points[i])
        return PyUnicode_FromKindAndData(sizeof(Py_UCS4), points, given.length)
    finally:
        PyMem_Free(points)


def count_tokens(text):
    return c.syn_budget_count(borrow(text))


def fitting_length(text, uint64_t tokens):
    return c.syn_budget_fit(borrow(text), tokens)


@cython.final
cdef class Vocabulary:
    cdef c.syn_vocabulary vocabulary

    def __cinit__(self, traits):
        cdef uint8_t[WORD_ROOM] room
        for word, bits in traits.items():
            checked(c.syn_vocabulary_add(&self.vocabulary, padded(word, room), <uint16_t>bits))

    def __dealloc__(self):
        c.syn_vocabulary_free(&self.vocabulary)


cdef class Batch:
    def __cinit__(self, Vocabulary vocabulary not None, texts, bint generous=False, stem=None):
        cdef tuple held = tuple(texts)  # No other thread can take a text away while the GIL is released.
        cdef size_t i, count = len(held), characters = 0
        cdef bint ok
        cdef c.syn_text *views = <c.syn_text *>zeroed(count, sizeof(c.syn_text))
        try:
            for i in range(count):
                views[i] = borrow(held[i])
                characters += views[i].length
            if characters < LONG_WORK:
                ok = c.syn_batch_read(&self.batch, &vocabulary.vocabulary, views, count, generous)
            else:
                with nogil:
                    ok = c.syn_batch_read(&self.batch, &vocabulary.vocabulary, views, count, generous)
            checked(ok)
        finally:
            PyMem_Free(views)
        if stem is not None:
            self._stem(stem)

    def __dealloc__(self):
        c.syn_batch_free(&self.batch)

    cdef _stem(self, stem):
        cdef size_t i, language, count = self.batch.words.ends.count
        cdef uint8_t[WORD_ROOM] room
        cdef c.syn_word word
        cdef c.syn_lexicon stems
        cdef uint32_t *stem_ids = NULL
        cdef uint8_t *languages = <uint8_t *>zeroed(count, 1)
        cdef list answers
        cdef size_t answer
        memset(&stems, 0, sizeof(stems))
        try:
            stem_ids = <uint32_t *>zeroed(count * c.SYN_STEMMERS, sizeof(uint32_t))
            c.syn_batch_languages(&self.batch, languages)
            for language in range(c.SYN_STEMMERS):
                asked = []
                for i in range(count):
                    word = c.syn_lexicon_word(&self.batch.words, i)
                    if languages[i] >> language & 1 and has_stem(word):
                        asked.append(decoded(word))
                answers = stem(asked, language) if asked else asked
                answer = 0
                for i in range(count):
                    if not languages[i] >> language & 1:
                        continue
                    word = c.syn_lexicon_word(&self.batch.words, i)
                    if has_stem(word):
                        word = padded(answers[answer], room)
                        answer += 1
                    stem_ids[i * c.SYN_STEMMERS + language] = c.syn_lexicon_add(&stems, word)
                    checked(stem_ids[i * c.SYN_STEMMERS + language] != c.SYN_NO_WORD)
            checked(c.syn_batch_stem(&self.batch, &stems, stem_ids))
        finally:
            c.syn_lexicon_free(&stems)
            PyMem_Free(stem_ids)
            PyMem_Free(languages)

    def __len__(self):
        return self.batch.texts.count

    def words(self):
        return [
            decoded(c.syn_lexicon_word(&self.batch.words, self.batch.ids.items[i])) for i in range(self.batch.ids.count)
        ]

    def joined(self, bint tails=False):
        cdef size_t text, room = 0
        for text in range(self.batch.texts.count):
            room = max(room, c.syn_batch_joined_bound(&self.batch, text, tails))
        cdef uint8_t *out = <uint8_t *>zeroed(room, 1)
        try:
            return [
                decoded(c.syn_word(out, c.syn_batch_join(&self.batch, text, tails, out)))
                for text in range(self.batch.texts.count)
            ]
        finally:
            PyMem_Free(out)

    def jaccard(self):
        if self.batch.texts.count != 2:
            raise ValueError("jaccard needs a batch of two texts")
        cdef double similarity = c.syn_jaccard(&self.batch)
        checked(similarity >= 0)
        return similarity
