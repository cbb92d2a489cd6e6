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

typedef enum {
    SYN_REMOVES_NOTHING,
    SYN_REMOVES_MATCH,
    SYN_REMOVES_GROWN,  /* the match, grown leftwards */
    SYN_REMOVES_BEFORE, /* only what it grows by */
    SYN_REMOVES_ATTEMPT /* the match and all that led to it */
} syn_removal;

#define SYN_MAX_GUARDS 7

/* See python/hermes_synapse/privacy/rules/README.md. */
typedef struct {
    uint16_t kind;      /* SYN_NONE keeps the kind of the rule that led here */
    uint16_t then;      /* the mode to go on in, or SYN_NONE */
    uint16_t removes;   /* a syn_removal */
    uint16_t unless[SYN_MAX_GUARDS]; /* modes whose match at the same place ends the attempt; 0 after the last */
    uint8_t back[32];   /* a bit for each symbol that SYN_REMOVES_GROWN and SYN_REMOVES_BEFORE reach back over */
    char check[16];
} syn_rule;

/* A state has few distinct successors, and many states group the classes alike, so the two are stored apart: a tenth of
 * the size of a matrix. The high bits of a state say where its successors are, in pairs of words, and the low bits name
 * its grouping.
 *
 * A state accepts one step late, having seen the character after the match. State 0 is dead, those below `stopping`
 * accept and lead nowhere, and those below `accepting` accept. Mode 0 is where each attempt starts. */
typedef uint32_t syn_state;

#define SYN_GROUPING_BITS 14

typedef struct {
    syn_state stopping, accepting;
    uint32_t built_in; /* unlike a user's pattern, these rules take an escape sequence for a word boundary */
    uint32_t kind_count, range_count, grouping_count;
    const uint64_t *prefilter; /* see prefilter.h */
    const uint32_t *ranges;    /* first code point << 8 | symbol, ascending from U+0080 */
    const syn_state *targets;  /* each state's successors, after the number of its rule if it accepts */
    const syn_state *starts;   /* 256 for each mode, by the class of the character before */
    const syn_rule *rules;
    const uint8_t *class_of;  /* [symbol] */
    const uint8_t *stand_ins; /* [symbol]: the first class after which each rule's `then` starts as after the symbol */
    const uint8_t *groupings; /* [class][grouping]: the index of a successor */
    const uint8_t *columns[256]; /* [symbol]: the part of `groupings` for its class */
    uint8_t symbol_of[0x10000];
    syn_check checks[]; /* [rule]; NULL where there is none */
} syn_automaton;

static inline const syn_state *syn_automaton_successors(const syn_automaton *a, syn_state state) {
    return a->targets + 2 * (size_t)(state >> SYN_GROUPING_BITS);
}

static inline syn_state syn_automaton_next(const syn_automaton *a, syn_state state, unsigned symbol_class) {
    size_t grouping = state & ((1u << SYN_GROUPING_BITS) - 1);
    return syn_automaton_successors(a, state)[(a->groupings + symbol_class * a->grouping_count)[grouping]];
}

/* The same by symbol, which saves a load and a multiplication. */
static inline syn_state syn_automaton_read(const syn_automaton *a, syn_state state, uint8_t symbol) {
    return syn_automaton_successors(a, state)[a->columns[symbol][state & ((1u << SYN_GROUPING_BITS) - 1)]];
}

static inline unsigned syn_automaton_rule(const syn_automaton *a, syn_state accepting) {
    return syn_automaton_successors(a, accepting)[-1];
}

/* Borrows `tables`, which must be 8-byte aligned and outlive the result. The caller frees the result with free().
 * NULL if the tables are cut short, of another format or name an unknown check, or if memory is short. Beyond that they
 * are trusted: they must come from the compiler. */
syn_automaton *syn_automaton_load(const void *tables, size_t size);

/* Writes the symbols of `length` characters, each `width` (1, 2 or 4) bytes wide, to the caller's `symbols`. */
void syn_automaton_symbols(const syn_automaton *automaton, const void *text, unsigned width, size_t length,
                           uint8_t *symbols);

#endif
