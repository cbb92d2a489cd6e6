/* What the text around a match means: our own markers, escape sequences and JSON numbers.
 * Every pointer is borrowed. `floor` is the first index that may be read. */
#ifndef SYNAPSE_FILTER_SURROUNDINGS_H
#define SYNAPSE_FILTER_SURROUNDINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "filter/automaton.h"

#define SYN_MAX_KIND 64

typedef struct {
    size_t start, end;
} syn_span;

/* The first `[REDACTED:kind]` from `from` on, or an empty span at `length`. `kinds` has a name and a line feed for each
 * kind that counts: with any other, a secret could pass by posing as a marker. */
syn_span syn_find_marker(const uint8_t *text, size_t from, size_t length, const char *kinds);

/* `length`, less an ending that more text could turn into a marker. */
size_t syn_before_open_marker(const uint8_t *text, size_t length);

/* The symbol before `at`, which is above `floor`. The end of `\n`, `\u662f`, `%20` or a colour code counts as white
 * space, not as the letter or digit that it is written with. */
uint8_t syn_symbol_before(const uint8_t *text, size_t floor, size_t at);

/* A quick test: if false, syn_symbol_before gives just `end[-1]`. Reads the eight symbols before `end`. */
static inline bool syn_may_follow_escape(const uint8_t *end) {
    uint64_t symbols, signs;
    memcpy(&symbols, end - 8, 8);
    memcpy(&signs, "\0\0\\\0\0%\\m", 8); /* where each escape sequence has a fixed character */
    uint64_t differences = symbols ^ signs;
    return (differences - 0x0101010101010101u) & ~differences & 0x8080808080808080u;
}

/* Where a match of `rule` at `start` begins once it has grown leftwards. It never splits an escape sequence. */
size_t syn_reach_back(const syn_rule *rule, const uint8_t *text, size_t floor, size_t start);

/* 0 unless `span` is a number in JSON, whose marker needs quotes. Then 1 plus the backslashes that each quote needs. */
uint8_t syn_json_quoting(const uint8_t *text, size_t length, syn_span span);

#endif
