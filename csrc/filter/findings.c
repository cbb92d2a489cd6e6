#include "filter/findings.h"

#include <stdlib.h>
#include <string.h>

#include "filter/grow.h"

bool syn_findings_add(syn_findings *findings, syn_finding finding) {
    syn_finding *items = syn_with_room(findings->items, findings->count, &findings->capacity, sizeof *items);
    if (!items) return false;
    findings->items = items;
    findings->items[findings->count++] = finding;
    return true;
}

static int compare(const void *left, const void *right) {
    const syn_finding *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return a->quoting - b->quoting;
}

void syn_findings_merge(syn_findings *findings) {
    if (findings->count < 2) return;
    qsort(findings->items, findings->count, sizeof *findings->items, compare);
    syn_finding *last = findings->items;
    for (size_t i = 1; i < findings->count; i++) {
        syn_finding next = findings->items[i];
        if (next.start >= last->end) *++last = next;
        else if (next.end > last->end) last->end = next.end;
    }
    findings->count = (size_t)(last - findings->items) + 1;
}

void syn_findings_drop_first(syn_findings *findings, size_t count) {
    if (!count) return;
    findings->count -= count;
    memmove(findings->items, findings->items + count, findings->count * sizeof *findings->items);
}

void syn_findings_clear(syn_findings *findings) {
    free(findings->items);
    *findings = (syn_findings){0};
}
