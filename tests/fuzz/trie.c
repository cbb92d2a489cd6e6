/* The topic trie against a plain matcher over a list. */
#include <stdbool.h>
#include <string.h>

#include "fuzz.h"
#include "router/trie.h"

#define SLOTS 400
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    char pattern[64];
    uint64_t rank;
    syn_entry *entry;
} slot;

static void random_text(fuzz_run *run, char *text) {
    static const char *const parts[] = {"a", "a", "b", "*", "*", "**", "", "ab", "\\*", "\\**", "\\\\*", "\\", "a*"};
    text[0] = 0;
    for (uint32_t left = 1 + fuzz_below(run, 4); left; left--) {
        strcat(text, parts[fuzz_below(run, COUNT(parts))]);
        if (left > 1) strcat(text, ":");
    }
}

static bool plain_match(const char *pattern, const char *topic) {
    size_t wanted = strcspn(pattern, ":"), given = strcspn(topic, ":");
    if (strcmp(pattern, "**") == 0) return true;
    if (wanted != 1 || pattern[0] != '*') {
        size_t escape = pattern[0] == '\\' && pattern[wanted - 1] == '*';
        if (wanted - escape != given || memcmp(pattern + escape, topic, given) != 0) return false;
    }
    if (!pattern[wanted] || !topic[given]) return pattern[wanted] == topic[given];
    return plain_match(pattern + wanted + 1, topic + given + 1);
}

static void add(fuzz_run *run, syn_trie *trie, slot *at) {
    random_text(run, at->pattern);
    at->rank = fuzz_below(run, 200);
    bool valid = at->pattern[0] && strncmp(at->pattern, "**:", 3) != 0 && !strstr(at->pattern, ":**:");
    syn_topic_status status = syn_trie_add(trie, at->pattern, strlen(at->pattern), (syn_hit){at->rank, at}, &at->entry);
    FUZZ_CHECK((status == SYN_TOPIC_OK) == valid && (at->entry != NULL) == valid);
}

static void check_match(syn_trie *trie, const slot *slots, const char *topic) {
    bool hit[SLOTS] = {false};
    syn_hits hits;
    FUZZ_CHECK(syn_trie_match(trie, topic, strlen(topic), &hits) == SYN_TOPIC_OK);
    for (size_t i = 0; i < hits.count; i++) {
        const slot *at = hits.hit[i].value;
        FUZZ_CHECK(!hit[at - slots] && hits.hit[i].rank == at->rank);
        FUZZ_CHECK(i == 0 || hits.hit[i - 1].rank <= at->rank);
        hit[at - slots] = true;
    }
    for (size_t i = 0; i < SLOTS; i++) FUZZ_CHECK(hit[i] == (slots[i].entry && plain_match(slots[i].pattern, topic)));
    syn_hits_free(&hits);
}

/* Any bytes, on both sides of the limits, in a block of their exact size so that a read past the end is caught. */
static void check_bytes(fuzz_run *run, syn_trie *trie) {
    size_t size = 1 + fuzz_below(run, fuzz_below(run, 8) ? 12 : SYN_TOPIC_MAX_BYTES + 100), parts = 1;
    uint32_t range = fuzz_below(run, 2) ? 4 : 100;
    char *text = malloc(size);
    FUZZ_CHECK(text);
    for (size_t i = 0; i < size; i++) {
        uint32_t pick = fuzz_below(run, range);
        text[i] = pick < 3 ? ":*\\"[pick] : (char)fuzz_below(run, 256);
        parts += text[i] == ':';
    }
    syn_entry *entry;
    syn_hits hits;
    bool added = syn_trie_add(trie, text, size, (syn_hit){0, NULL}, &entry) == SYN_TOPIC_OK;
    bool matched = syn_trie_match(trie, text, size, &hits) == SYN_TOPIC_OK;
    FUZZ_CHECK(matched == (size <= SYN_TOPIC_MAX_BYTES && parts <= SYN_TOPIC_MAX_PARTS));
    FUZZ_CHECK(matched || !added);
    if (matched) syn_hits_free(&hits);
    if (added) syn_trie_remove(trie, entry);
    free(text);
}

static void fuzz_trie(fuzz_run *run) {
    static slot slots[SLOTS];
    char topic[64] = "a";
    syn_trie *trie = syn_trie_new(run->state);
    FUZZ_CHECK(trie);
    for (long round = 0; round < run->rounds; round++) {
        slot *at = &slots[fuzz_below(run, SLOTS)];
        if (at->entry) syn_trie_remove(trie, at->entry);
        at->entry = NULL;
        if (round / (SLOTS * 5) % 2 == 0) add(run, trie, at); /* Fills and empties in turn, so the table resizes. */
        /* The trie remembers its latest topic, so that one comes again, both after a change and with none. */
        check_match(trie, slots, topic);
        if (fuzz_below(run, 2)) check_bytes(run, trie);
        do random_text(run, topic);
        while (!topic[0]);
        check_match(trie, slots, topic);
        check_match(trie, slots, topic);
    }
    add(run, trie, &(slot){0});
    syn_trie_free(trie);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    fuzz_trie(&run);
    return 0;
}
