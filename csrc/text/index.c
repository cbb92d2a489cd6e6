#include "text/index.h"

/* What one word of a batch becomes in the index. */
typedef struct {
    uint32_t *next;    /* where its next posting goes */
    uint32_t last_row; /* plus one */
    uint32_t id, uses;
} placement;

/* Takes all the memory first, so that a failure leaves nothing half added. */
static bool make_room(syn_index *index, const syn_batch *batch, placement *places) {
    if (batch->texts.count > SYN_INDEX_ROWS_MAX - index->rows.count) return false;
    if (!SYN_RESERVE(index->rows, batch->texts.count)) return false;
    for (size_t i = 0; i < batch->ids.count; i++) places[batch->ids.items[i]].uses++;
    for (size_t word = 0; word < batch->words.ends.count; word++) {
        placement *place = &places[word];
        if (!place->uses) continue;
        if (!SYN_RESERVE(index->postings, 1)) return false;
        place->id = syn_lexicon_add(&index->words, syn_lexicon_word(&batch->words, word));
        if (place->id == SYN_NO_WORD) return false;
        if (place->id == index->postings.count) index->postings.items[index->postings.count++] = (syn_postings){0};
        syn_postings *postings = &index->postings.items[place->id];
        size_t most = place->uses < batch->texts.count ? place->uses : batch->texts.count;
        if (!SYN_RESERVE(*postings, most)) return false;
        place->next = postings->items + postings->count;
    }
    return true;
}

static void add_row(syn_index *index, const syn_batch *batch, size_t text, placement *places) {
    uint32_t row = (uint32_t)index->rows.count++, distinct = 0;
    size_t start = syn_batch_start(batch, text), end = batch->texts.items[text].end;
    for (size_t i = start; i < end; i++) {
        placement *place = &places[batch->ids.items[i]];
        if (place->last_row != row + 1) {
            place->last_row = row + 1;
            *place->next++ = row << SYN_COUNT_BITS | 1;
            distinct++;
        } else if ((place->next[-1] & SYN_COUNT_MAX) != SYN_COUNT_MAX) {
            place->next[-1]++;
        }
    }
    index->rows.items[row] = (syn_row_size){(uint32_t)(end - start), distinct};
    index->total_length += end - start;
}

bool syn_index_add(syn_index *index, const syn_batch *batch) {
    placement *places = calloc(batch->words.ends.count + 1, sizeof *places);
    bool ok = places && batch->ids.count <= UINT32_MAX && make_room(index, batch, places);
    for (size_t text = 0; ok && text < batch->texts.count; text++) add_row(index, batch, text, places);
    for (size_t word = 0; ok && word < batch->words.ends.count; word++) {
        if (!places[word].uses) continue;
        syn_postings *postings = &index->postings.items[places[word].id];
        postings->count = (size_t)(places[word].next - postings->items);
    }
    free(places);
    return ok;
}

syn_postings syn_index_find(const syn_index *index, syn_word word) {
    uint32_t id = syn_lexicon_find(&index->words, word);
    return id == SYN_NO_WORD ? (syn_postings){0} : index->postings.items[id];
}

void syn_index_free(syn_index *index) {
    for (size_t id = 0; id < index->postings.count; id++) free(index->postings.items[id].items);
    free(index->postings.items);
    free(index->rows.items);
    syn_lexicon_free(&index->words);
    memset(index, 0, sizeof *index);
}
