#include "filter/surroundings.h"

#include "filter/ascii.h"

static const char OPENING[] = "[REDACTED:";
#define OPENING_LENGTH (sizeof OPENING - 1)

static bool is_listed(const uint8_t *name, size_t length, const char *kinds) {
    for (const char *end; (end = strchr(kinds, '\n')) != NULL; kinds = end + 1)
        if ((size_t)(end - kinds) == length && !memcmp(kinds, name, length)) return true;
    return false;
}

syn_span syn_find_marker(const uint8_t *text, size_t from, size_t length, const char *kinds) {
    /* The search is for the first D, which is much rarer in code and JSON than a bracket. */
    for (size_t at = from + 3; at + OPENING_LENGTH - 3 < length; at++) {
        const uint8_t *found = memchr(text + at, 'D', length - at);
        if (!found) break;
        at = (size_t)(found - text);
        size_t start = at - 3, name = start + OPENING_LENGTH;
        if (name >= length || memcmp(text + start, OPENING, OPENING_LENGTH)) continue;
        size_t room = length - name > SYN_MAX_KIND ? SYN_MAX_KIND + 1 : length - name;
        const uint8_t *close = memchr(text + name, ']', room);
        if (close && is_listed(text + name, (size_t)(close - text) - name, kinds))
            return (syn_span){start, (size_t)(close - text) + 1};
    }
    return (syn_span){length, length};
}

size_t syn_before_open_marker(const uint8_t *text, size_t length) {
    for (size_t size = 1; size <= length && size <= OPENING_LENGTH + SYN_MAX_KIND; size++) {
        const uint8_t *start = text + length - size;
        if (*start == ']' || *start == '\n') break;
        if (*start != '[') continue;
        return memcmp(start, OPENING, size < OPENING_LENGTH ? size : OPENING_LENGTH) ? length : length - size;
    }
    return length;
}

static bool all_hex(const uint8_t *text, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!syn_is_hex(text[i])) return false;
    return true;
}

static bool ends_colour_code(const uint8_t *end, size_t room) {
    size_t size = 2;
    while (size < room && size < 16 && (syn_is_digit(*(end - size)) || *(end - size) == ';')) size++;
    /* The escape character itself, or the end of its spelling as \u001b, \x1b or \033. */
    return size < room && *(end - size) == '[' && syn_is_one_of(*(end - size - 1), "\033bB3");
}

uint8_t syn_symbol_before(const uint8_t *text, size_t floor, size_t at) {
    const uint8_t *end = text + at;
    size_t room = at - floor;
    if (room < 2 || !syn_is_alnum(end[-1])) return end[-1];
    if (end[-2] == '\\' && syn_is_one_of(end[-1], "nrtbf")) return end[-1] == 'n' ? '\n' : ' ';
    if (room >= 3 && end[-3] == '%' && all_hex(end - 2, 2)) return ' ';
    if (room >= 6 && end[-6] == '\\' && end[-5] == 'u' && all_hex(end - 4, 4)) return ' ';
    return end[-1] == 'm' && ends_colour_code(end, room) ? ' ' : end[-1];
}

size_t syn_reach_back(const syn_rule *rule, const uint8_t *text, size_t floor, size_t start) {
    size_t at = start;
    while (at > floor && start - at < SYN_REACH / 2) {
        uint8_t symbol = syn_symbol_before(text, floor, at);
        if (!(rule->back[symbol / 8] >> symbol % 8 & 1)) break;
        at--;
    }
    while (at < start && syn_is_one_of(text[at], ".+-*")) at++; /* punctuation, or the margin of a diff or list */
    return at;
}

static bool is_number(const uint8_t *text, syn_span span) {
    if (span.end - span.start > SYN_REACH || !syn_is_digit(text[span.end - 1])) return false;
    for (size_t i = span.start; i < span.end; i++)
        if (!syn_is_digit(text[i]) && text[i] != '.' && !(i == span.start && text[i] == '-')) return false;
    return true;
}

uint8_t syn_json_quoting(const uint8_t *text, size_t length, syn_span span) {
    if (!span.start || span.end == length || !is_number(text, span)) return 0;
    if (!syn_is_one_of(text[span.end], ",}] \r\n\\") || !syn_is_one_of(text[span.start - 1], ":,[ \t\n")) return 0;

    /* Back over the numbers of an array, to the name or string before them. */
    size_t at = span.start;
    uint8_t first = 0;
    while (at && span.start - at < SYN_REACH && first != ':' && syn_is_one_of(text[at - 1], "0123456789.-,:[] \t\r\n"))
        if (text[--at] > ' ') first = text[at];
    if (!at) return first == '[' && text[span.end] != ' ';
    if (text[at - 1] != '"' || (first != ':' && first != ',')) return 0;
    uint8_t quoting = 1;
    while (quoting < 8 && at > quoting && text[at - 1 - quoting] == '\\') quoting++;
    return quoting;
}
