/* Topics and patterns are put together from known parts, and must split into those again. */
#include "router/topic.h"

#include <stdbool.h>
#include <string.h>

#include "fuzz.h"

#define MOST_PARTS (SYN_TOPIC_MAX_PARTS + 2)
#define LONGEST_PART 70

typedef struct {
    char text[LONGEST_PART];
    uint32_t size;
    uint32_t escape; /* the bytes at its front that a pattern drops */
    syn_part_kind kind;
} known_part;

static known_part random_part(fuzz_run *run, uint32_t longest) {
    static const known_part special[] = {
        {"*", 1, 0, SYN_PART_ANY},         {"**", 2, 0, SYN_PART_REST},        {"\\*", 2, 1, SYN_PART_LITERAL},
        {"\\**", 3, 1, SYN_PART_LITERAL},  {"\\\\*", 3, 1, SYN_PART_LITERAL},  {"***", 3, 0, SYN_PART_LITERAL},
        {"\\***", 4, 0, SYN_PART_LITERAL}, {"\\", 1, 0, SYN_PART_LITERAL},     {"*\\", 2, 0, SYN_PART_LITERAL},
        {"\\a*", 3, 0, SYN_PART_LITERAL},  {"*\\*", 3, 0, SYN_PART_LITERAL},   {"", 0, 0, SYN_PART_LITERAL},
    };
    if (fuzz_below(run, 4) == 0) return special[fuzz_below(run, sizeof special / sizeof *special)];
    known_part part = {.size = 1 + fuzz_below(run, longest), .kind = SYN_PART_LITERAL};
    for (uint32_t i = 0; i < part.size; i++) {
        part.text[i] = (char)fuzz_below(run, 256);
        if (part.text[i] == ':') part.text[i] = '*';
    }
    part.text[fuzz_below(run, part.size)] = '\0'; /* An ordinary byte, so that this is no wildcard. */
    return part;
}

static void check(const char *text, size_t size, const known_part *known, size_t count, bool pattern) {
    syn_topic_status expected = SYN_TOPIC_OK;
    for (size_t i = 0; pattern && i + 1 < count; i++)
        if (known[i].kind == SYN_PART_REST) expected = SYN_TOPIC_REST_NOT_LAST;
    if (count > SYN_TOPIC_MAX_PARTS) expected = SYN_TOPIC_TOO_MANY_PARTS;
    if (size > SYN_TOPIC_MAX_BYTES) expected = SYN_TOPIC_TOO_LONG;
    if (size == 0) expected = SYN_TOPIC_EMPTY;

    syn_parts parts;
    FUZZ_CHECK((pattern ? syn_split_pattern : syn_split_topic)(text, size, &parts) == expected);
    if (expected != SYN_TOPIC_OK) return;
    FUZZ_CHECK(parts.count == count);
    for (size_t i = 0, start = 0; i < count; start += known[i++].size + 1) {
        uint32_t escape = pattern ? known[i].escape : 0;
        FUZZ_CHECK(parts.part[i].text == text + start + escape && parts.part[i].size == known[i].size - escape);
        FUZZ_CHECK(parts.part[i].kind == (pattern ? known[i].kind : SYN_PART_LITERAL));
    }
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds; round++) {
        known_part known[MOST_PARTS];
        char joined[MOST_PARTS * (LONGEST_PART + 1)];
        bool long_one = fuzz_below(&run, 2); /* near both limits */
        size_t count = long_one ? MOST_PARTS - fuzz_below(&run, 5) : 1 + fuzz_below(&run, 4), size = 0;
        for (size_t i = 0; i < count; i++) {
            known[i] = random_part(&run, long_one ? LONGEST_PART : 3);
            if (i) joined[size++] = ':';
            memcpy(joined + size, known[i].text, known[i].size);
            size += known[i].size;
        }
        char *text = malloc(size ? size : 1); /* Of the exact size, so that a read past the end is caught. */
        FUZZ_CHECK(text);
        memcpy(text, joined, size);
        check(text, size, known, count, false);
        check(text, size, known, count, true);
        free(text);
    }
    return 0;
}
