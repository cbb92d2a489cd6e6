#include "text/lexicon.h"

static void place(syn_lexicon *lexicon, uint32_t id) {
    syn_word word = syn_lexicon_word(lexicon, id);
    *syn_lexicon_probe(lexicon, word) =
        (syn_lexicon_slot){syn_word_chunk(word.bytes, word.size), (uint32_t)word.size, id};
}

static bool spread(syn_lexicon *lexicon) {
    /* A sparse table spares mispredicted probes, but a large one must also fit in memory. */
    size_t size = !lexicon->slots ? 64 : (lexicon->mask + 1) * (lexicon->mask < 0xFFFF ? 4 : 2);
    syn_lexicon_slot *slots = calloc(size, sizeof *slots);
    if (!slots) return false;
    free(lexicon->slots);
    lexicon->slots = slots;
    lexicon->mask = size - 1;
    for (uint32_t id = 0; id < lexicon->ends.count; id++) place(lexicon, id);
    return true;
}

uint32_t syn_lexicon_insert(syn_lexicon *lexicon, syn_word word) {
    size_t id = lexicon->ends.count;
    if (id >= SYN_NO_WORD / 2 || (id >= lexicon->mask / 2 && !spread(lexicon))) return SYN_NO_WORD;
    if (!SYN_RESERVE(lexicon->bytes, word.size + SYN_TOKEN_PAD) || !SYN_RESERVE(lexicon->ends, 1)) return SYN_NO_WORD;
    memcpy(lexicon->bytes.items + lexicon->bytes.count, word.bytes, word.size);
    lexicon->bytes.count += word.size;
    memset(lexicon->bytes.items + lexicon->bytes.count, 0, SYN_TOKEN_PAD);
    lexicon->ends.items[lexicon->ends.count++] = lexicon->bytes.count;
    place(lexicon, (uint32_t)id);
    return (uint32_t)id;
}

void syn_lexicon_free(syn_lexicon *lexicon) {
    free(lexicon->slots);
    free(lexicon->bytes.items);
    free(lexicon->ends.items);
    memset(lexicon, 0, sizeof *lexicon);
}
