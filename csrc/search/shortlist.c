#include "search/shortlist.h"

#include "text/weights.h"

enum { STRETCH_BITS = 5 }; /* 32 rows stand in for a session */

#define OWN_SHARE 1.0f
#define WINDOW_SHARE 1.4f
#define STRETCH_SHARE 0.4f
#define BY_SPEAKER 0.8f
#define NEAR_SPEAKER 1.2f /* The match may be the question that the speaker answers. */

static const float BY_SIZE[SYN_KEY_SIZE + 1] = {1.1f, 1.1f, 1.05f, 1.0f, 0.9f, 0.75f, 0.6f, 0.4f};

typedef struct {
    uint64_t words; /* a bit for each match */
    uint32_t row, tag;
    float own, window, stretch, speaker;
} entry;

SYN_INLINE float larger(float a, float b) { return a > b ? a : b; }

/* Writes an entry for each row that some match holds, and returns their number. */
static size_t merge(const syn_shortlist_query *query, entry *entries) {
    size_t next[SYN_SHORTLIST_MATCHES_MAX] = {0};
    for (size_t count = 0;; count++) {
        int64_t key = INT64_MAX;
        uint64_t words = 0;
        for (size_t i = 0; i < query->match_count; i++) {
            if (next[i] == query->matches[i].count) continue;
            int64_t head = query->matches[i].keys[next[i]];
            words = (head < key ? 0 : words) | (uint64_t)(head <= key) << i;
            key = head < key ? head : key;
        }
        if (!words) return count;
        for (size_t i = 0; i < query->match_count; i++) next[i] += words >> i & 1;
        entries[count] = (entry){.words = words, .row = (uint32_t)(key >> SYN_KEY_TAG_BITS), .tag = (uint32_t)key};
    }
}

static float weight_of(const syn_shortlist_query *query, uint64_t words) {
    float sum = 0;
    for (size_t i = 0; i < query->match_count; i++) sum += (float)(words >> i & 1) * query->matches[i].weight;
    return sum;
}

/* A bit for each named speaker whom the tag may stand for. */
static unsigned speakers_of(const syn_shortlist_query *query, uint32_t tag) {
    unsigned named = 0;
    for (size_t i = 0; i < query->speaker_count; i++)
        named |= (unsigned)((tag & SYN_KEY_SPEAKER) == query->speakers[i]) << i;
    return named;
}

static void weigh_windows(const syn_shortlist_query *query, entry *entries, size_t count) {
    for (size_t at = 0; at < count; at++) {
        entry *each = &entries[at];
        uint64_t words = each->words;
        for (size_t step = 1; step <= NEIGHBOURS; step++) {
            if (at >= step && each->row - entries[at - step].row <= NEIGHBOURS) words |= entries[at - step].words;
            if (at + step < count && each[step].row - each->row <= NEIGHBOURS) words |= each[step].words;
        }
        each->own = BY_SIZE[each->tag & SYN_KEY_SIZE] * weight_of(query, each->words);
        each->window = BY_SIZE[each->tag & SYN_KEY_SIZE] * weight_of(query, words);
    }
}

static void weigh_stretches(const syn_shortlist_query *query, entry *entries, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t words = 0;
        unsigned present = 0;
        for (; end < count && entries[end].row >> STRETCH_BITS == entries[first].row >> STRETCH_BITS; end++) {
            unsigned named = speakers_of(query, entries[end].tag);
            entries[end].speaker = named ? BY_SPEAKER : 0;
            words |= entries[end].words;
            present |= named;
        }
        float weight = weight_of(query, words), near = NEAR_SPEAKER * (float)((present & 1) + (present >> 1));
        for (size_t at = first; at < end; at++) {
            entries[at].stretch = weight;
            entries[at].speaker += near;
        }
    }
}

/* `syn_best` prefers the lower of two rows, so it is given their complements. */
static void offer(syn_best *best, uint32_t row, float score) {
    if (score > 0 && score >= syn_best_floor(best)) syn_best_offer(best, ~row, score);
}

static void offer_all(const syn_shortlist_query *query, const entry *entries, size_t count, syn_best *best) {
    float own = 0, window = 0, stretch = 0;
    for (size_t at = 0; at < count; at++) {
        own = larger(own, entries[at].own);
        window = larger(window, entries[at].window);
        stretch = larger(stretch, entries[at].stretch);
    }
    /* Later rows first, since they win ties. */
    size_t unoffered = query->head_start_count;
    for (size_t at = count; at-- > 0;) {
        const entry *each = &entries[at];
        float score = OWN_SHARE * each->own / own + WINDOW_SHARE * each->window / window +
                      STRETCH_SHARE * each->stretch / stretch + each->speaker;
        while (unoffered > each->row) {
            if (--unoffered == each->row) score += query->head_starts[unoffered];
            else offer(best, (uint32_t)unoffered, query->head_starts[unoffered]);
        }
        offer(best, each->row, each->tag & SYN_KEY_AUTOMATED ? AUTOMATED * score : score);
    }
    while (unoffered-- > 0) offer(best, (uint32_t)unoffered, query->head_starts[unoffered]);
}

bool syn_shortlist(const syn_shortlist_query *query, syn_best *best) {
    size_t most = 1;
    for (size_t i = 0; i < query->match_count; i++) most += query->matches[i].count;
    entry *entries = most <= SIZE_MAX / sizeof *entries ? malloc(most * sizeof *entries) : NULL;
    if (!entries) return false;
    size_t count = merge(query, entries);
    weigh_windows(query, entries, count);
    weigh_stretches(query, entries, count);
    offer_all(query, entries, count, best);
    free(entries);
    syn_best_sort(best);
    for (size_t i = 0; i < best->count; i++) best->hits[i].row = ~best->hits[i].row;
    return true;
}
