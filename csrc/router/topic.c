#include "router/topic.h"

syn_topic_status syn_split_topic(const char *text, size_t size, syn_parts *parts) {
    if (size == 0) return SYN_TOPIC_EMPTY;
    if (size > SYN_TOPIC_MAX_BYTES) return SYN_TOPIC_TOO_LONG;
    size_t count = 0;
    for (size_t start = 0, end = 0; start <= size; start = ++end) {
        if (count == SYN_TOPIC_MAX_PARTS) return SYN_TOPIC_TOO_MANY_PARTS;
        while (end < size && text[end] != ':') end++;
        parts->part[count++] = (syn_part){text + start, (uint32_t)(end - start), SYN_PART_LITERAL};
    }
    parts->count = count;
    return SYN_TOPIC_OK;
}

static void read_wildcard(syn_part *part) {
    uint32_t slashes = 0;
    while (slashes < part->size && part->text[slashes] == '\\') slashes++;
    uint32_t stars = part->size - slashes;
    if (stars < 1 || stars > 2 || part->text[slashes] != '*' || part->text[part->size - 1] != '*') return;
    if (slashes) {
        part->text++;
        part->size--;
    } else {
        part->kind = stars == 1 ? SYN_PART_ANY : SYN_PART_REST;
    }
}

syn_topic_status syn_split_pattern(const char *text, size_t size, syn_parts *parts) {
    syn_topic_status status = syn_split_topic(text, size, parts);
    if (status != SYN_TOPIC_OK) return status;
    for (size_t i = 0; i < parts->count; i++) {
        read_wildcard(&parts->part[i]);
        if (parts->part[i].kind == SYN_PART_REST && i + 1 < parts->count) return SYN_TOPIC_REST_NOT_LAST;
    }
    return SYN_TOPIC_OK;
}
