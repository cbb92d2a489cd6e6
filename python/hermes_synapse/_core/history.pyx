"""The ranker behind `text.ranking.History`."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport isfinite
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from hermes_synapse._core cimport text_c as c
from hermes_synapse._core.words cimport WORD_ROOM, Batch, checked, decoded, hits_of, padded, zeroed

from hermes_synapse.errors import InputError


def rarity(double holders, double turns):
    return c.syn_rarity(holders, turns)


cdef tuple column(values, size_t count, str name):
    if values is None:
        return None
    cdef tuple held = tuple(values)
    if <size_t>len(held) != count:
        raise InputError(f"there are {count} texts but {len(held)} {name}")
    return held


cdef inline uint32_t number_of(key, dict numbers) except? 0:
    number = numbers.get(key)
    if number is None:
        number = numbers[key] = len(numbers)
    return number


@cython.final
cdef class Ranker:
    cdef c.syn_history history
    cdef readonly dict speakers

    def __cinit__(self, texts, read, sessions not None, times not None, speakers, automated, positions):
        cdef tuple held = tuple(texts)
        cdef size_t at, count = len(held)
        cdef Batch batch
        cdef bint ok
        self._start(
            column(sessions, count, "sessions"),
            column(times, count, "times"),
            column(speakers, count, "speakers"),
            column(automated, count, "automated flags"),
            column(positions, count, "positions"),
        )
        cdef list batches = read([held[self.history.turns[at].row] for at in range(count)])
        if sum(map(len, batches)) != count:
            raise ValueError("each turn needs a text")
        while batches:
            batch = batches.pop(0)  # Each is freed as soon as it is indexed.
            with nogil:
                ok = c.syn_history_read(&self.history, &batch.batch)
            checked(ok)
        checked(c.syn_history_finish(&self.history))

    def __dealloc__(self):
        c.syn_history_free(&self.history)

    cdef _start(self, tuple sessions, tuple times, tuple speakers, tuple automated, tuple positions):
        cdef size_t row, count = len(sessions)
        cdef dict session_numbers = {}
        cdef c.syn_turn *turns = <c.syn_turn *>zeroed(count, sizeof(c.syn_turn))
        self.speakers = {}
        try:
            for row in range(count):
                turns[row].row = <uint32_t>row
                turns[row].time = times[row]
                if not isfinite(turns[row].time):
                    raise InputError(f"the time of turn {row} is {times[row]}")
                turns[row].session = number_of(sessions[row], session_numbers)
                if speakers is not None:
                    turns[row].speaker = number_of(speakers[row], self.speakers)
                if automated is not None:
                    turns[row].automated = automated[row]
                if positions is not None:
                    turns[row].position = positions[row]
            checked(c.syn_history_start(&self.history, turns, count, len(session_numbers), positions is not None))
        finally:
            PyMem_Free(turns)

    def __len__(self):
        return self.history.count

    cdef c.syn_postings _postings(self, str term) except *:
        cdef uint8_t[WORD_ROOM] room
        return c.syn_index_find(&self.history.index, padded(term, room))

    cdef _find_forms(self, c.syn_query_word *word, dict forms):
        if len(forms) > c.SYN_FORMS_MAX:
            raise ValueError(f"a word has at most {c.SYN_FORMS_MAX} forms")
        for term, share in forms.items():
            word.forms[word.form_count] = self._postings(term)
            word.shares[word.form_count] = share
            word.form_count += 1

    def holders(self, str term not None):
        return self._postings(term).count

    def relatives(self, str term not None):
        cdef uint8_t[WORD_ROOM] room
        cdef uint32_t[c.SYN_BY_START_MAX] ids
        cdef const c.syn_lexicon *words = &self.history.index.words
        cdef size_t count = c.syn_relatives_by_start(&self.history.relatives, words, padded(term, room), ids)
        return [decoded(c.syn_lexicon_word(words, ids[i])) for i in range(count)]

    def compounds(self, str tail not None):
        cdef uint8_t[WORD_ROOM] room
        cdef uint32_t[c.SYN_BY_END_MAX] ids
        cdef const c.syn_lexicon *words = &self.history.index.words
        cdef size_t count = c.syn_relatives_by_end(&self.history.relatives, words, padded(tail, room), ids)
        return [decoded(c.syn_lexicon_word(words, ids[i])) for i in range(count)]

    def rank(
        self, query, tuple words not None, double importance, tuple speakers not None, tuple extras not None, size_t k
    ):
        cdef c.syn_best best = c.syn_best(NULL, 0, min(k, self.history.count))
        cdef tuple periods = query.periods
        cdef c.syn_query q
        cdef size_t i
        cdef bint ok
        if not best.limit:
            return []
        memset(&q, 0, sizeof(q))
        q.now, q.importance, q.is_sentence, q.asks_when = query.now, importance, query.is_sentence, query.asks_when
        q.word_count, q.speaker_count = len(words), len(speakers)
        q.period_count, q.extra_count = len(periods), len(extras)
        cdef c.syn_query_word *word_array = NULL
        cdef uint32_t *speaker_array = NULL
        cdef double *period_array = NULL
        cdef c.syn_extra_score *extra_array = NULL
        try:
            best.hits = <c.syn_hit *>zeroed(best.limit, sizeof(c.syn_hit))
            q.words = word_array = <c.syn_query_word *>zeroed(q.word_count, sizeof(c.syn_query_word))
            q.speakers = speaker_array = <uint32_t *>zeroed(q.speaker_count, sizeof(uint32_t))
            q.periods = period_array = <double *>zeroed(2 * q.period_count, sizeof(double))
            q.extras = extra_array = <c.syn_extra_score *>zeroed(q.extra_count, sizeof(c.syn_extra_score))
            for i in range(q.word_count):
                word_array[i].weight, forms = words[i]
                self._find_forms(&word_array[i], forms)
            for i in range(q.speaker_count):
                speaker_array[i] = speakers[i]
            for i in range(q.period_count):
                period_array[2 * i], period_array[2 * i + 1] = periods[i]
            for i in range(q.extra_count):
                row, score = extras[i]
                if not 0 <= row < self.history.count or not isfinite(score):
                    raise InputError(f"no turn can have the extra score {row}: {score}")
                extra_array[i] = c.syn_extra_score(row, score)
            with nogil:
                ok = c.syn_history_rank(&self.history, &q, &best)
            checked(ok)
            return hits_of(&best)
        finally:
            PyMem_Free(best.hits)
            PyMem_Free(word_array)
            PyMem_Free(speaker_array)
            PyMem_Free(period_array)
            PyMem_Free(extra_array)
