/* A compiled set of rules, as written by hermes_synapse/privacy/compiler/tables.py.
 *
 * The automaton reads symbols, one byte for each character: ASCII stands for itself, and every other character becomes
 * one of 128 symbols that keep apart what the rules keep apart. An index into the symbols is an index into the text. */
#ifndef SYNAPSE_FILTER_AUTOMATON_H
#define SYNAPSE_FILTER_AUTOMATON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "filter/checks.h"

#define SYN_NONE 0xFFFF

/* Two classes that no character has: the edge of the text, and a marker that hides what was there. */
enum { SYN_CLASS_EDGE, SYN_CLASS_MARKER };

typedef struct {
    uint16_t kind;    /* SYN_NONE keeps the kind of the rule that led here */
    uint16_t then;    /* the mode to go on in if nothing is removed, or SYN_NONE */
    uint16_t removes; /* whether the match is a secret */
    uint16_t reaches_back;
    uint8_t back[32]; /* a bit for each symbol that the match grows over, leftwards */
    char check[16];
} syn_rule;

/* A state accepts one step late, having seen the character after the match. State 0 is dead, those below `stopping`
 * accept and lead nowhere, and those below `accepting` accept. Mode 0 is where each attempt starts. */
typedef struct {
    uint32_t states, classes, stopping, accepting, modes, rule_count, range_count, kind_count, reads_escapes;
    const uint64_t *prefilter; /* SYN_PREFILTER_SIZE entries */
    const uint32_t *ranges;    /* first code point << 8 | symbol, ascending from U+0080 */
    const uint16_t *next;      /* [state][class] */
    const uint16_t *start;     /* [mode][class of the character before] */
    const uint16_t *rule_of;   /* [accepting state] */
    const syn_rule *rules;
    const uint8_t *class_of; /* [symbol] */
    uint8_t symbol_of[0x10000];
    syn_check checks[]; /* [rule]; NULL where there is none */
} syn_automaton;

/* Borrows `tables`, which must be 8-byte aligned and outlive the result. The caller frees the result with free().
 * NULL if the tables are damaged or memory is short. */
syn_automaton *syn_automaton_load(const void *tables, size_t size);

/* Writes the symbols of `length` characters, each `width` (1, 2 or 4) bytes wide, to the caller's `symbols`. */
void syn_automaton_symbols(const syn_automaton *automaton, const void *text, unsigned width, size_t length,
                           uint8_t *symbols);

#endif
