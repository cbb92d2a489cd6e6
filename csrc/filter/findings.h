/* The stretches of a text that are to be removed. */
#ifndef SYNAPSE_FILTER_FINDINGS_H
#define SYNAPSE_FILTER_FINDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end; /* in characters, from the start of the stream */
    uint32_t kind;
    uint8_t quoting; /* see syn_json_quoting */
} syn_finding;

/* All zeros is an empty list. It owns `items` until syn_findings_clear. */
typedef struct {
    syn_finding *items;
    size_t count, capacity;
} syn_findings;

/* False if memory is short. */
bool syn_findings_add(syn_findings *findings, syn_finding finding);

/* Sorts the findings and joins those that overlap. The earliest, and then the lowest kind, names the whole. */
void syn_findings_merge(syn_findings *findings);

void syn_findings_drop_first(syn_findings *findings, size_t count);

void syn_findings_clear(syn_findings *findings);

#endif
