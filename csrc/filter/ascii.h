/* Character tests that ignore the locale. */
#ifndef SYNAPSE_FILTER_ASCII_H
#define SYNAPSE_FILTER_ASCII_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool syn_is_digit(uint8_t c) { return c >= '0' && c <= '9'; }
static inline bool syn_is_lower(uint8_t c) { return c >= 'a' && c <= 'z'; }
static inline bool syn_is_upper(uint8_t c) { return c >= 'A' && c <= 'Z'; }
static inline bool syn_is_letter(uint8_t c) { return syn_is_lower(c) || syn_is_upper(c); }
static inline bool syn_is_alnum(uint8_t c) { return syn_is_letter(c) || syn_is_digit(c); }
static inline bool syn_is_hex(uint8_t c) { return syn_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }
static inline bool syn_is_one_of(uint8_t c, const char *set) { return c && strchr(set, c); }

#endif
