/* Cuts a text into folded words, a bounded number at a time, without allocating. docs/reference/search.md has the rules. */
#ifndef SYNAPSE_TOKENISER_H
#define SYNAPSE_TOKENISER_H

#include "text/text.h"

enum {
    SYN_TOKEN_MAX = 64, /* bytes; a longer word is cut */
    SYN_TOKEN_PAD = 8,  /* bytes past the end of a token that may be read */
    SYN_TOKENS_AT_ONCE = 512,
    SYN_TOKEN_BYTES_AT_ONCE = 4096
};

enum {
    SYN_SPLIT_NAMES = 1,      /* also give the parts of a capitalised word with one hump, such as GitHub */
    SYN_TOKENISE_PORTABLY = 2 /* leave out the vector path, so that tests can compare the two */
};

typedef struct {
    uint16_t start, size;
} syn_token;

typedef struct {
    syn_text text;
    size_t position;
    unsigned options;
    size_t count, used;
    syn_token tokens[SYN_TOKENS_AT_ONCE];
    uint8_t bytes[SYN_TOKEN_BYTES_AT_ONCE]; /* UTF-8 */
    uint8_t sign[4], sign_size;             /* the sign just before `position`, if there is one */
} syn_tokeniser;

/* Borrows `text` until the last call of syn_tokeniser_next. */
void syn_tokeniser_start(syn_tokeniser *tokeniser, syn_text text, unsigned options);

/* Replaces `tokens` and `bytes` with the next words and returns their number; 0 at the end of the text. */
size_t syn_tokeniser_next(syn_tokeniser *tokeniser);

#endif
