"""The index behind `KeywordIndex`. Every method holds the GIL from start to end, which makes it atomic."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.mem cimport PyMem_Free

from hermes_synapse._core cimport text_c as c
from hermes_synapse._core.words cimport Batch, checked, hits_of, zeroed

from hermes_synapse.errors import LimitError


@cython.final
cdef class Index:
    cdef c.syn_keywords keywords

    def __dealloc__(self):
        c.syn_keywords_free(&self.keywords)

    def __len__(self):
        return self.keywords.times.count

    def add(self, list batches not None, const double[::1] times not None):
        cdef size_t first = self.keywords.times.count, count = 0
        cdef Batch batch
        for batch in batches:
            count += batch.batch.texts.count
        if count != <size_t>times.shape[0]:
            raise ValueError("each text needs a time")
        if count > c.SYN_INDEX_ROWS_MAX - first:
            raise LimitError(f"a KeywordIndex holds at most {c.SYN_INDEX_ROWS_MAX:,} texts")
        for batch in batches:
            if batch.batch.texts.count:
                checked(c.syn_keywords_add(&self.keywords, &batch.batch, &times[self.keywords.times.count - first]))
        return first

    def top(self, Batch query not None, size_t k, bint bm25, double now, double half_life):
        cdef c.syn_best best = c.syn_best(NULL, 0, min(k, self.keywords.times.count))
        if not best.limit:
            return []
        best.hits = <c.syn_hit *>zeroed(best.limit, sizeof(c.syn_hit))
        try:
            checked(c.syn_keywords_top(&self.keywords, c.syn_keyword_query(&query.batch, bm25, now, half_life), &best))
            return hits_of(&best)
        finally:
            PyMem_Free(best.hits)

    def scores(self, Batch query not None, bint bm25, double now, double half_life):
        scores = bytearray()
        # Making the array can run the garbage collector, and so another thread that adds rows.
        while <size_t>len(scores) != self.keywords.times.count * sizeof(double):
            scores = bytearray(self.keywords.times.count * sizeof(double))
        cdef double *out = <double *>PyByteArray_AS_STRING(scores)
        checked(c.syn_keywords_scores(&self.keywords, c.syn_keyword_query(&query.batch, bm25, now, half_life), out))
        return scores
