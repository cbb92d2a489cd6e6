/* What a character is to the tokeniser, and its form without case and accents, in simplified Chinese. */
#ifndef SYNAPSE_UNICODE_H
#define SYNAPSE_UNICODE_H

#include <stdint.h>

typedef enum {
    SYN_CHAR_GAP,    /* ends a word */
    SYN_CHAR_SKIP,   /* an accent or an invisible joiner */
    SYN_CHAR_LETTER, /* a letter or a digit */
    SYN_CHAR_SIGN    /* of a script without spaces, such as Chinese */
} syn_char_kind;

/* Letters and signs come with their folded form, as `size` bytes of UTF-8. */
typedef struct {
    uint8_t bytes[4];
    uint8_t size;
    uint8_t kind;
} syn_folded_char;

/* Takes any number, also a surrogate. */
syn_folded_char syn_fold_char(uint32_t point);

/* The simplified form of a traditional Chinese character, which is in the basic plane too; any other as it is. */
uint32_t syn_simplified(uint32_t point);

#endif
