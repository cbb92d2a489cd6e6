#include "text/best.h"

/* The hits are a heap with the worst on top. */

SYN_INLINE bool is_worse(syn_hit a, syn_hit b) { return a.score < b.score || (a.score == b.score && a.row > b.row); }

static void replace_top(syn_hit *heap, size_t count, syn_hit hit) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && is_worse(heap[child + 1], heap[child])) child++;
        if (!is_worse(heap[child], hit)) break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

void syn_best_offer(syn_best *best, uint32_t row, double score) {
    syn_hit hit = {score, row}, *heap = best->hits;
    if (best->count < best->limit) {
        size_t at = best->count++;
        for (; at && is_worse(hit, heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
        heap[at] = hit;
    } else if (is_worse(heap[0], hit)) {
        replace_top(heap, best->count, hit);
    }
}

void syn_best_sort(syn_best *best) {
    for (size_t count = best->count; count > 1; count--) {
        syn_hit worst = best->hits[0];
        replace_top(best->hits, count - 1, best->hits[count - 1]);
        best->hits[count - 1] = worst;
    }
}
