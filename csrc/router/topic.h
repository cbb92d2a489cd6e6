/* The syntax of topics and patterns: parts separated by ':'. Text is bytes with a size, so NUL is an ordinary byte. */
#ifndef SYNAPSE_ROUTER_TOPIC_H
#define SYNAPSE_ROUTER_TOPIC_H

#include <stddef.h>
#include <stdint.h>

#define SYN_TOPIC_MAX_BYTES 1024
#define SYN_TOPIC_MAX_PARTS 32

typedef enum {
    SYN_TOPIC_OK,
    SYN_TOPIC_EMPTY,
    SYN_TOPIC_TOO_LONG,
    SYN_TOPIC_TOO_MANY_PARTS,
    SYN_TOPIC_REST_NOT_LAST,
    SYN_TOPIC_NO_MEMORY
} syn_topic_status;

typedef enum { SYN_PART_LITERAL, SYN_PART_ANY, SYN_PART_REST } syn_part_kind;

typedef struct {
    const char *text; /* borrowed from the text that was split */
    uint32_t size;
    syn_part_kind kind;
} syn_part;

typedef struct {
    size_t count;
    syn_part part[SYN_TOPIC_MAX_PARTS];
} syn_parts;

/* Every part of a topic is literal, stars included. */
syn_topic_status syn_split_topic(const char *text, size_t size, syn_parts *parts);

/* The part `*` stands for any one part, and a last part `**` for one or more. A part that is one of these two behind
 * backslashes is literal and loses its first backslash. Any other part is literal as it stands. */
syn_topic_status syn_split_pattern(const char *text, size_t size, syn_parts *parts);

#endif
