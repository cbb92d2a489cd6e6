#include "filter/checks.h"

#include "filter/ascii.h"

#define MAX_CARD_DIGITS 19

static size_t capped(size_t length) { return length < SYN_REACH ? length : SYN_REACH; }

static bool passes_luhn(const unsigned *digits, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned digit = digits[count - 1 - i];
        sum += i % 2 ? digit * 2 % 10 + digit / 5 : digit;
    }
    return sum % 10 == 0;
}

/* Four numbers of four digits that rise in small steps, such as ports or years. */
static bool is_series(const unsigned *digits) {
    unsigned previous = 0;
    for (const unsigned *d = digits; d < digits + 16; d += 4) {
        unsigned group = d[0] * 1000 + d[1] * 100 + d[2] * 10 + d[3];
        if (d > digits && (group <= previous || group > previous + 100)) return false;
        previous = group;
    }
    return true;
}

static size_t card(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    unsigned digits[MAX_CARD_DIGITS];
    size_t count = 0, end_of_16 = 0;
    for (size_t i = 0; i < capped(length) && count < MAX_CARD_DIGITS; i++) {
        if (!syn_is_digit(match[i])) continue;
        digits[count++] = (unsigned)(match[i] - '0');
        if (count == 16) end_of_16 = i + 1;
    }
    if (count == 16 && is_series(digits)) return 0;
    if (passes_luhn(digits, count)) return length;
    /* What looked like a fifth group may be the security code after a shorter number. */
    return count > 16 && !syn_is_digit(match[end_of_16]) && passes_luhn(digits, 16) ? length : 0;
}

static unsigned modulo_97(unsigned rest, uint8_t c) {
    return (syn_is_digit(c) ? rest * 10 + (unsigned)(c - '0') : rest * 100 + (unsigned)((c | 0x20) - 'a') + 10) % 97;
}

/* The match may have run on into a word such as BIC, so this keeps the most groups that add up. */
static size_t iban(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    size_t valid = 0;
    unsigned rest = 0, count = 4;
    for (size_t i = 4; i < capped(length); i++) {
        if (!syn_is_alnum(match[i])) continue;
        rest = modulo_97(rest, match[i]);
        if (++count < 15 || (i + 1 < length && syn_is_alnum(match[i + 1]))) continue;
        unsigned total = rest;
        for (size_t j = 0; j < 4; j++) total = modulo_97(total, match[j]);
        if (total == 1) valid = i + 1;
    }
    return valid;
}

/* Whether what follows the `://` of a URL is still its login at `end`. A password may hold a slash; a port may not. */
static bool is_login(const uint8_t *start, const uint8_t *end) {
    for (const uint8_t *c = start; c < end; c++) {
        if (*c == '/' || *c == '?') return false;
        if (*c == ':' && !syn_is_digit(c[1])) break;
    }
    return true;
}

/* `name@host` is no address where it is the login of a URL. */
static size_t mailbox(const uint8_t *match, size_t length, size_t before) {
    for (size_t back = 1; back + 2 <= capped(before); back++) {
        const uint8_t *c = match - back;
        if (*c == '/' && c[-1] == '/' && c[-2] == ':') return is_login(c + 1, match) ? 0 : length;
        if (*c <= ' ' || *c > '~' || syn_is_one_of(*c, "\"'<>,;|\\")) break;
    }
    return length;
}

typedef struct {
    size_t letters, digits, signs, odd_signs;
    size_t numbers;  /* runs of digits */
    size_t in_words; /* letters in runs that can be spoken */
} makeup;

static bool can_be_spoken(const uint8_t *word, size_t length) {
    size_t vowels = 0, consonants = 0;
    for (size_t i = 0; i < length; i++) {
        bool vowel = word[i] >= 0x80 || syn_is_one_of(word[i] | 0x20, "aeiouy");
        vowels += vowel;
        consonants = vowel ? 0 : consonants + 1;
        if (consonants > 4) return false;
    }
    return length >= 3 && vowels * 6 >= length;
}

static bool is_small(uint8_t c) { return syn_is_lower(c) || c >= 0x80; }

/* Words are cut as in identifiers: at a capital, a digit or a sign. Capitals make words only where all are capitals. */
static makeup measure(const uint8_t *value, size_t length) {
    makeup m = {0};
    bool shouted = true;
    for (size_t i = 0; i < length; i++) shouted &= !syn_is_lower(value[i]);
    for (size_t i = 0, end; i < length; i = end) {
        end = i + 1;
        if (syn_is_digit(value[i])) {
            while (end < length && syn_is_digit(value[end])) end++;
            m.digits += end - i;
            m.numbers++;
        } else if (syn_is_upper(value[i]) || is_small(value[i])) {
            while (end < length && (is_small(value[end]) || (shouted && syn_is_upper(value[end])))) end++;
            m.letters += end - i;
            if (can_be_spoken(value + i, end - i)) m.in_words += end - i;
        } else {
            m.signs++;
            m.odd_signs += !syn_is_one_of(value[i], " -_./':,()[]");
        }
    }
    return m;
}

/* Made by a machine: not a name, a path or a phrase. */
static size_t generated(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    size_t content = m.letters + m.digits;
    bool unspoken = m.in_words * 5 < content * 3, studded = m.numbers >= 2 && !m.signs && length >= 20;
    return content >= 8 && (unspoken || studded) ? length : 0;
}

/* Not an ordinary word or identifier: it has a digit or an odd sign, or cannot be spoken. */
static size_t unusual(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    if (m.digits) return length >= 4 ? length : 0;
    if (m.odd_signs) return m.letters >= 3 && length >= 6 ? length : 0;
    return m.letters >= 8 && m.in_words * 5 < m.letters * 3 ? length : 0;
}

/* For a key that is known by its ending: enough stands before it. */
static size_t long_enough(const uint8_t *match, size_t length, size_t before) {
    (void)match, (void)before;
    return length >= 32 ? length : 0;
}

syn_check syn_check_named(const char *name) {
    static const struct {
        const char *name;
        syn_check check;
    } checks[] = {{"card", card},           {"iban", iban},       {"mailbox", mailbox},
                  {"generated", generated}, {"unusual", unusual}, {"long", long_enough}};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (!strcmp(name, checks[i].name)) return checks[i].check;
    return NULL;
}
