/* The secret filter with its built-in rules, on texts spliced from the beginnings of secrets. The vector paths must
 * agree with the portable ones, and a sieved stream with the whole text unsieved. Buffers have exact sizes, for ASan's
 * sake. */
#include <string.h>

#include "filter/prefilter.h"
#include "filter/scan.h"
#include "fuzz.h"

#define COUNT(array) ((uint32_t)(sizeof array / sizeof *array))

static const char *const PIECES[] = {
    "password", " is ", "token", "api_key", "ghp_", "sk-", "eyJ", "AKIA", "Bearer ", "Cookie: a=", "://", "@", "mysql ",
    " -p", "example.net", "-----BEGIN ", "-----END ", "PRIVATE KEY-----", "4111 1111 1111 1111", "DE89", "+49", "pin",
    "[REDACTED:", "email]", "[REDACTED:email]", "\\n", "\\u662f", "%20", "\033[32m", "\": ", "\"", "'", "\\", "=", ":",
    ".", ",", " ", "\n", "[", "}", "482193", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1eF", " is my password", "key", "next_",
    "order ", "git", "ssh ", " for the ", "word", "Word7", "(", "$",
};
static const uint32_t WIDE[] = {0, 0x80, 0xE9, 0x5BC6, 0x7801, 0x662F, 0x8000, 0xD800, 0xFF1A, 0x1F600, 0x10FFFF};

static void *copy_of(const void *data, size_t size) {
    void *copy = malloc(size ? size : 1);
    FUZZ_CHECK(copy);
    return memcpy(copy, data, size);
}

static size_t make_text(fuzz_run *run, uint32_t *text, size_t capacity, uint32_t highest) {
    size_t length = 0;
    for (uint32_t pieces = fuzz_below(run, 40); pieces; pieces--) {
        const char *piece = PIECES[fuzz_below(run, COUNT(PIECES))];
        uint32_t repeats = fuzz_below(run, 8) ? 1 : 1 + fuzz_below(run, fuzz_below(run, 300) ? 12 : 9000);
        for (; repeats; repeats--)
            for (const char *c = piece; *c && length < capacity; c++) text[length++] = (uint8_t)*c;
        uint32_t wide = WIDE[fuzz_below(run, COUNT(WIDE))];
        if (!fuzz_below(run, 6) && wide <= highest && length < capacity) text[length++] = wide;
    }
    return length;
}

static syn_text narrowed(const uint32_t *text, size_t length, uint32_t highest) {
    unsigned width = highest > 0xFFFF ? 4 : highest > 0xFF ? 2 : 1;
    uint8_t *characters = malloc(length ? length * width : 1);
    FUZZ_CHECK(characters);
    for (size_t i = 0; i < length; i++) memcpy(characters + i * width, &text[i], width);
    return (syn_text){characters, length, width, highest < 0x80};
}

static void compare_paths(const syn_automaton *automaton, syn_text text, const uint32_t *characters) {
    uint8_t *symbols = copy_of(characters, text.length);
    syn_automaton_symbols(automaton, text.characters, text.width, text.length, symbols);
    for (size_t i = 0; i < text.length; i++) {
        uint8_t alone; /* too short for the vector path */
        syn_automaton_symbols(automaton, &characters[i], 4, 1, &alone);
        FUZZ_CHECK(symbols[i] == alone);
    }
    uint16_t vector[SYN_PREFILTER_SPAN + 1], portable[SYN_PREFILTER_SPAN + 1];
    size_t count = text.length < SYN_PREFILTER_SPAN ? text.length : SYN_PREFILTER_SPAN;
    size_t found = syn_prefilter(automaton->prefilter, symbols, count, text.length, vector);
    FUZZ_CHECK(found == syn_prefilter_portable(automaton->prefilter, symbols, count, text.length, portable));
    FUZZ_CHECK(!memcmp(vector, portable, found * sizeof *vector));
    free(symbols);
}

static syn_findings scan_in_pieces(fuzz_run *run, const syn_filter *filter, syn_sieve *sieve, syn_text text) {
    syn_findings findings = {0};
    syn_cursor cursor = {0};
    syn_piece piece = {.cursors = &cursor};
    for (size_t end = 0; !piece.last;) {
        end += 1 + fuzz_below(run, (uint32_t)text.length / 4 + 1);
        piece.last = end >= text.length;
        syn_text part = text;
        part.length = (piece.last ? text.length : end) - (size_t)piece.offset;
        const uint8_t *first = (const uint8_t *)text.characters + piece.offset * text.width;
        part.characters = copy_of(first, part.length * text.width);
        FUZZ_CHECK(syn_scan(filter, sieve, part, &piece, &findings));
        free((void *)part.characters);
        piece.offset = piece.settled > SYN_CONTEXT ? piece.settled - SYN_CONTEXT : 0;
    }
    return findings;
}

static size_t compare_stream(fuzz_run *run, const syn_filter *filter, syn_sieve *sieve, syn_text text) {
    syn_findings whole = {0}, streamed = scan_in_pieces(run, filter, sieve, text);
    FUZZ_CHECK(syn_scan(filter, NULL, text, NULL, &whole));
    size_t count = whole.count;
    FUZZ_CHECK(streamed.count == count);
    for (size_t i = 0; i < count; i++) {
        syn_finding a = whole.items[i], b = streamed.items[i];
        FUZZ_CHECK(a.start < a.end && a.end <= text.length && (!i || whole.items[i - 1].end <= a.start));
        FUZZ_CHECK(a.start == b.start && a.end == b.end && a.kind == b.kind && a.quoting == b.quoting);
    }
    syn_findings_clear(&whole);
    syn_findings_clear(&streamed);
    return count;
}

int main(int argc, char **argv) {
    static uint64_t tables[1 << 20];
    static uint32_t characters[300000];
    static const uint8_t spared[SYN_NONE];
    static const uint32_t HIGHEST[] = {0x7F, 0xFF, 0xFFFF, 0x10FFFF};
    fuzz_run run = fuzz_start(argc, argv);

    char path[4096];
    snprintf(path, sizeof path, "%s/_core/rules.dfa", run.package_dir);
    FILE *file = fopen(path, "rb");
    FUZZ_CHECK(file);
    size_t size = fread(tables, 1, sizeof tables, file);
    fclose(file);
    syn_automaton *automaton = syn_automaton_load(tables, size);
    FUZZ_CHECK(automaton && !syn_automaton_load(tables, size / 2));
    syn_layer layer = {automaton, 0};
    syn_filter filter = {&layer, 1, "email\n", spared};

    syn_sieve sieve = {0};
    size_t findings = 0;
    for (long round = 0; round < run.rounds; round++) {
        if (!fuzz_below(&run, 4000)) syn_sieve_clear(&sieve); /* or it would be full for most of a long run */
        uint32_t highest = HIGHEST[fuzz_below(&run, COUNT(HIGHEST))];
        syn_text text = narrowed(characters, make_text(&run, characters, COUNT(characters), highest), highest);
        compare_paths(automaton, text, characters);
        findings += compare_stream(&run, &filter, &sieve, text);
        free((void *)text.characters);
    }
    FUZZ_CHECK(findings > 0 || run.rounds < 100);
    syn_sieve_clear(&sieve);
    free(automaton);
    return 0;
}
