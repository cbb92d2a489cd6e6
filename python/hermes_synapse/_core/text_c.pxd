"""Declarations of csrc/text/."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "text/tokeniser.h" nogil:
    enum:
        SYN_TOKEN_PAD
        SYN_TOKENISE_PORTABLY

    ctypedef struct syn_text:
        const void *data
        size_t length
        int width

    ctypedef struct syn_token:
        uint16_t start
        uint16_t size

    ctypedef struct syn_tokeniser:
        syn_token *tokens
        uint8_t *bytes

    void syn_tokeniser_start(syn_tokeniser *tokeniser, syn_text text, unsigned options)
    size_t syn_tokeniser_next(syn_tokeniser *tokeniser)


cdef extern from "text/budget.h" nogil:
    uint64_t syn_budget_count(syn_text text)
    size_t syn_budget_fit(syn_text text, uint64_t tokens)


cdef extern from "text/batch.h" nogil:
    const uint32_t SYN_NO_WORD

    enum:
        SYN_STEMMERS
        SYN_STOP
        SYN_FIRST_PERSON
        SYN_TIME_WORD
        SYN_WEAK_SHIFT
        SYN_SHORTEST_TAIL

    const char *SYN_TAIL_MARK

    # The number of items in any of the C arrays.
    ctypedef struct counted:
        size_t count

    ctypedef struct id_array:
        uint32_t *items
        size_t count

    ctypedef struct syn_word:
        const uint8_t *bytes
        size_t size

    ctypedef struct syn_lexicon:
        counted ends

    ctypedef struct syn_vocabulary:
        pass

    ctypedef struct syn_batch:
        syn_lexicon words
        id_array ids
        counted texts

    bint syn_word_is_alphabetic(syn_word word)
    uint32_t syn_lexicon_add(syn_lexicon *lexicon, syn_word word)
    syn_word syn_lexicon_word(const syn_lexicon *lexicon, size_t id)
    void syn_lexicon_free(syn_lexicon *lexicon)
    bint syn_vocabulary_add(syn_vocabulary *vocabulary, syn_word word, uint16_t traits)
    void syn_vocabulary_free(syn_vocabulary *vocabulary)
    bint syn_batch_read(
        syn_batch *batch, const syn_vocabulary *vocabulary, const syn_text *texts, size_t count, bint generous
    )
    void syn_batch_languages(const syn_batch *batch, uint8_t *languages)
    bint syn_batch_stem(syn_batch *batch, syn_lexicon *stems, const uint32_t *stem_ids)
    size_t syn_batch_joined_bound(const syn_batch *batch, size_t text, bint tails)
    size_t syn_batch_join(const syn_batch *batch, size_t text, bint tails, uint8_t *out)
    void syn_batch_free(syn_batch *batch)


cdef extern from "text/unicode.h" nogil:
    uint32_t syn_simplified(uint32_t point)


cdef extern from "text/keywords.h" nogil:
    enum:
        SYN_INDEX_ROWS_MAX

    ctypedef struct syn_hit:
        double score
        uint32_t row

    ctypedef struct syn_best:
        syn_hit *hits
        size_t count
        size_t limit

    ctypedef struct syn_keywords:
        counted times

    ctypedef struct syn_keyword_query:
        const syn_batch *words
        bint bm25
        double now
        double half_life

    bint syn_keywords_add(syn_keywords *keywords, const syn_batch *batch, const double *times)
    bint syn_keywords_top(const syn_keywords *keywords, syn_keyword_query query, syn_best *best)
    bint syn_keywords_scores(const syn_keywords *keywords, syn_keyword_query query, double *scores)
    void syn_keywords_free(syn_keywords *keywords)
    double syn_jaccard(const syn_batch *pair)


cdef extern from "text/history.h" nogil:
    enum:
        SYN_BY_START_MAX
        SYN_BY_END_MAX
        SYN_FORMS_MAX

    ctypedef struct syn_postings:
        size_t count

    ctypedef struct syn_index:
        syn_lexicon words

    ctypedef struct syn_relatives:
        pass

    ctypedef struct syn_turn:
        double time
        uint32_t session
        uint32_t speaker
        uint32_t position
        uint32_t row
        bint automated

    ctypedef struct syn_history:
        syn_index index
        size_t count
        syn_turn *turns
        syn_relatives relatives

    ctypedef struct syn_query_word:
        syn_postings *forms
        float *shares
        size_t form_count
        double weight

    ctypedef struct syn_extra_score:
        uint32_t row
        float score

    ctypedef struct syn_query:
        syn_query_word *words
        uint32_t *speakers
        double *periods
        syn_extra_score *extras
        size_t word_count
        size_t speaker_count
        size_t period_count
        size_t extra_count
        double now
        double importance
        bint is_sentence
        bint asks_when

    double syn_rarity(double holders, double rows)
    syn_postings syn_index_find(const syn_index *index, syn_word word)
    size_t syn_relatives_by_start(const syn_relatives *chains, const syn_lexicon *words, syn_word word, uint32_t *ids)
    size_t syn_relatives_by_end(const syn_relatives *chains, const syn_lexicon *words, syn_word tail, uint32_t *ids)
    bint syn_history_start(
        syn_history *history, const syn_turn *turns, size_t count, size_t session_count, bint has_positions
    )
    bint syn_history_read(syn_history *history, const syn_batch *batch)
    bint syn_history_finish(syn_history *history)
    bint syn_history_rank(const syn_history *history, const syn_query *query, syn_best *best)
    void syn_history_free(syn_history *history)
