#include "text/batch.h"

bool syn_vocabulary_add(syn_vocabulary *vocabulary, syn_word word, uint16_t traits) {
    if (!SYN_RESERVE(vocabulary->traits, 1)) return false;
    uint32_t id = syn_lexicon_add(&vocabulary->words, word);
    if (id == SYN_NO_WORD) return false;
    if (id == vocabulary->traits.count) vocabulary->traits.items[vocabulary->traits.count++] = 0;
    vocabulary->traits.items[id] |= traits;
    return true;
}

void syn_vocabulary_free(syn_vocabulary *vocabulary) {
    syn_lexicon_free(&vocabulary->words);
    free(vocabulary->traits.items);
    memset(vocabulary, 0, sizeof *vocabulary);
}

enum { OUTGROWS_CACHE = 1 << 15 }; /* slots */

typedef struct {
    syn_batch *batch;
    const syn_vocabulary *vocabulary;
    SYN_ARRAY(uint16_t) traits; /* of the batch's words, so that a token costs one look-up and not two */
    syn_tokeniser tokeniser;
} reader;

static uint32_t meet(reader *r, syn_word word) {
    if (!SYN_RESERVE(r->traits, 1)) return SYN_NO_WORD;
    uint32_t known = syn_lexicon_find(&r->vocabulary->words, word);
    r->traits.items[r->traits.count++] = known == SYN_NO_WORD ? 0 : r->vocabulary->traits.items[known];
    return syn_lexicon_insert(&r->batch->words, word);
}

/* The character as a byte, with the Chinese question mark as the ASCII one. */
SYN_INLINE uint8_t byte_at(syn_text text, size_t position) {
    uint32_t point = syn_text_at(text, position);
    return point <= 0xFF ? (uint8_t)point : point == 0xFF1F ? '?' : 0xFF;
}

SYN_INLINE uint8_t is_letter(syn_text text, size_t position, uint8_t a) {
    return (uint8_t)(byte_at(text, position) - a) < 26;
}

/* In bytes and without branches, so that compilers vectorise it for each width. */
SYN_INLINE unsigned spelling_traits(const void *data, size_t length, int width) {
    syn_text text = {data, length, width};
    uint8_t question = 0, name = 0;
    for (size_t i = 0; i < length; i++) question |= byte_at(text, i) == '?';
    for (size_t i = 4; i + 1 < length; i++) {
        uint8_t after_greeting = is_letter(text, i - 4, 'A'); /* "Hey Ana" */
        uint8_t after_word = is_letter(text, i - 3, 'a') & is_letter(text, i - 2, 'a'),
                space = byte_at(text, i - 1) == ' ';
        name |= ~after_greeting & after_word & space & is_letter(text, i, 'A') & is_letter(text, i + 1, 'a');
    }
    return (question ? SYN_QUESTION : 0) | (name ? SYN_NAME : 0);
}

static void drop_weak_words(reader *r, size_t start, unsigned languages) {
    uint32_t *ids = r->batch->ids.items;
    size_t kept = start;
    for (size_t i = start; i < r->batch->ids.count; i++)
        if (!(r->traits.items[ids[i]] >> SYN_WEAK_SHIFT & languages)) ids[kept++] = ids[i];
    r->batch->ids.count = kept;
}

SYN_INLINE syn_word token(const syn_tokeniser *t, size_t i) {
    return (syn_word){t->bytes + t->tokens[i].start, t->tokens[i].size};
}

static bool read_text(reader *r, syn_text text, bool generous) {
    syn_batch *batch = r->batch;
    syn_tokeniser *t = &r->tokeniser;
    size_t start = batch->ids.count;
    unsigned traits = text.width == 1   ? spelling_traits(text.data, text.length, 1)
                      : text.width == 2 ? spelling_traits(text.data, text.length, 2)
                                        : spelling_traits(text.data, text.length, 4);
    syn_tokeniser_start(t, text, generous ? SYN_SPLIT_NAMES : 0);
    for (size_t count; (count = syn_tokeniser_next(t)) != 0;) {
        if (!SYN_RESERVE(batch->ids, count)) return false;
        for (size_t i = 0; batch->words.mask >= OUTGROWS_CACHE && i < count; i++)
            syn_prefetch(&batch->words.slots[syn_lexicon_home(&batch->words, token(t, i))]);
        uint32_t *out = batch->ids.items + batch->ids.count;
        for (size_t i = 0; i < count; i++) {
            syn_word word = token(t, i);
            uint32_t id = syn_lexicon_find(&batch->words, word);
            if (SYN_UNLIKELY(id == SYN_NO_WORD) && (id = meet(r, word)) == SYN_NO_WORD) return false;
            traits |= r->traits.items[id];
            *out = id;
            out += !(r->traits.items[id] & SYN_STOP); /* No branch: it would be mispredicted at every other word. */
        }
        batch->ids.count = (size_t)(out - batch->ids.items);
    }
    if (!generous && traits >> SYN_WEAK_SHIFT & traits & SYN_LANGUAGES)
        drop_weak_words(r, start, traits & SYN_LANGUAGES);
    batch->texts.items[batch->texts.count++] = (syn_batch_text){batch->ids.count, (uint16_t)traits};
    return true;
}

bool syn_batch_read(syn_batch *batch, const syn_vocabulary *vocabulary, const syn_text *texts, size_t count,
                    bool generous) {
    reader r;
    r.batch = batch;
    r.vocabulary = vocabulary;
    memset(&r.traits, 0, sizeof r.traits);
    bool ok = SYN_RESERVE(batch->texts, count);
    for (size_t i = 0; ok && i < count; i++) ok = read_text(&r, texts[i], generous);
    free(r.traits.items);
    return ok;
}

/* English always, so that a word meets itself in any two texts; all languages when the text shows none. */
static unsigned stemmers_for(syn_batch_text text) {
    unsigned shown = text.traits & SYN_LANGUAGES;
    return shown ? shown | 1 : SYN_LANGUAGES;
}

void syn_batch_languages(const syn_batch *batch, uint8_t *languages) {
    const uint32_t *ids = batch->ids.items;
    for (size_t text = 0, i = 0; text < batch->texts.count; text++) {
        uint8_t stemmers = (uint8_t)stemmers_for(batch->texts.items[text]);
        for (size_t end = batch->texts.items[text].end; i < end; i++) languages[ids[i]] |= stemmers;
    }
}

bool syn_batch_stem(syn_batch *batch, syn_lexicon *stems, const uint32_t *stem_ids) {
    size_t most = 1;
    for (size_t text = 0; text < batch->texts.count; text++) {
        size_t words = batch->texts.items[text].end - syn_batch_start(batch, text);
        most += words * (stemmers_for(batch->texts.items[text]) == 1 ? 1 : SYN_STEMMERS);
    }
    uint32_t *ids = malloc(most * sizeof *ids), *out = ids;
    if (!ids) return false;
    for (size_t text = 0, i = 0; text < batch->texts.count; text++) {
        unsigned stemmers = stemmers_for(batch->texts.items[text]);
        for (size_t end = batch->texts.items[text].end; i < end; i++) {
            const uint32_t *all = stem_ids + (size_t)batch->ids.items[i] * SYN_STEMMERS;
            *out++ = all[0];
            if (stemmers & 2 && all[1] != all[0]) *out++ = all[1];
            if (stemmers & 4 && all[2] != all[0] && all[2] != out[-1]) *out++ = all[2];
        }
        batch->texts.items[text].end = (size_t)(out - ids);
    }
    free(batch->ids.items);
    batch->ids.items = ids;
    batch->ids.count = (size_t)(out - ids);
    batch->ids.capacity = most;
    syn_lexicon_free(&batch->words);
    batch->words = *stems;
    memset(stems, 0, sizeof *stems);
    return true;
}

size_t syn_batch_joined_bound(const syn_batch *batch, size_t text, bool tails) {
    size_t size = SYN_TOKEN_PAD;
    for (size_t i = syn_batch_start(batch, text); i < batch->texts.items[text].end; i++)
        size += syn_lexicon_word(&batch->words, batch->ids.items[i]).size + 1;
    return tails ? 2 * size : size; /* The mark is shorter than the head that it replaces. */
}

static size_t join_tails(const syn_batch *batch, size_t text, uint8_t *out) {
    size_t size = 0;
    for (size_t i = syn_batch_start(batch, text); i < batch->texts.items[text].end; i++) {
        syn_word word = syn_lexicon_word(&batch->words, batch->ids.items[i]);
        if (!syn_may_be_compound(word)) continue;
        memcpy(out + size, SYN_TAIL_MARK, sizeof SYN_TAIL_MARK - 1);
        size += sizeof SYN_TAIL_MARK - 1;
        for (size_t at = word.size; at-- > SYN_SHORTEST_HEAD;) out[size++] = word.bytes[at];
        out[size++] = ' ';
    }
    return size;
}

size_t syn_batch_join(const syn_batch *batch, size_t text, bool tails, uint8_t *out) {
    size_t size = 0;
    for (size_t i = syn_batch_start(batch, text); i < batch->texts.items[text].end; i++) {
        syn_word word = syn_lexicon_word(&batch->words, batch->ids.items[i]);
        for (size_t at = 0; at < word.size; at += 8) memcpy(out + size + at, word.bytes + at, 8);
        size += word.size;
        out[size++] = ' ';
    }
    if (tails && syn_may_be_german(batch->texts.items[text].traits)) size += join_tails(batch, text, out + size);
    return size ? size - 1 : 0;
}

void syn_batch_free(syn_batch *batch) {
    syn_lexicon_free(&batch->words);
    free(batch->ids.items);
    free(batch->texts.items);
    memset(batch, 0, sizeof *batch);
}
