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
    /* What looked like a fifth group may be the security code after a shorter number. Both go. */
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
    bool in_password = false;
    for (const uint8_t *c = start; c < end; c++) {
        if ((*c == '/' || *c == '?') && !in_password) return false;
        if (*c == ':' && !syn_is_digit(c[1])) in_password = true;
        if (*c == '@') in_password = false;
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
    size_t letters, vowels, digits, signs, odd_signs;
    size_t capitals, inner_capitals; /* the latter follow another letter or a digit */
    size_t numbers;                  /* runs of digits */
    size_t in_words;                 /* letters in runs that can be spoken */
} makeup;

static bool is_small(uint8_t c) { return syn_is_lower(c) || c >= 0x80; }

static bool is_ordinary_sign(uint8_t c) { return syn_is_one_of(c, " -_./':,()[]"); }

static bool is_vowel(uint8_t c) { return c >= 0x80 || syn_is_one_of(c | 0x20, "aeiouy"); }

static bool can_be_spoken(const uint8_t *word, size_t length) {
    size_t vowels = 0, consonants = 0;
    for (size_t i = 0; i < length; i++) {
        vowels += is_vowel(word[i]);
        consonants = is_vowel(word[i]) ? 0 : consonants + 1;
        if (consonants > 4) return false;
    }
    return length >= 3 && vowels * 6 >= length;
}

static makeup measure(const uint8_t *value, size_t length) {
    makeup m = {0};
    for (size_t i = 0; i < length; i++) {
        uint8_t c = value[i], previous = i ? value[i - 1] : ' ';
        if (syn_is_digit(c)) {
            m.digits++;
            m.numbers += !syn_is_digit(previous);
        } else if (syn_is_upper(c) || is_small(c)) {
            m.letters++;
            m.vowels += is_vowel(c);
            m.capitals += syn_is_upper(c);
            m.inner_capitals += syn_is_upper(c) && syn_is_alnum(previous);
        } else {
            m.signs++;
            m.odd_signs += !is_ordinary_sign(c);
        }
    }
    /* Words are cut as in identifiers. Capitals run on only where all letters are capitals. */
    bool shouted = m.capitals == m.letters;
    for (size_t i = 0, end; i < length; i = end) {
        end = i + 1;
        if (!syn_is_upper(value[i]) && !is_small(value[i])) continue;
        while (end < length && (shouted ? syn_is_upper(value[end]) : is_small(value[end]))) end++;
        if (can_be_spoken(value + i, end - i)) m.in_words += end - i;
    }
    return m;
}

static bool is_generated(makeup m) {
    size_t content = m.letters + m.digits;
    if (content <= SYN_PLAIN_WORD) return false;
    if (m.numbers >= 2 && !m.signs && content >= 20) return true;
    if (m.inner_capitals * 3 > m.letters && m.capitals < m.letters && content >= 20) return true;
    /* Real words can be hard to speak too, in German above all, but they have vowels and no capitals inside. */
    if (!m.digits && m.inner_capitals < 2) return content >= 12 && m.vowels * 6 < m.letters;
    return m.in_words * 5 < content * 3;
}

/* Made by a machine: not a name, a path or a phrase. */
static size_t generated(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    return is_generated(measure(match, capped(length))) ? length : 0;
}

/* Not an ordinary word or identifier: it has a digit or an odd sign, or is generated. */
static size_t unusual(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    bool passes = m.digits ? length >= 4 : m.odd_signs ? m.letters >= 3 && length >= 6 : is_generated(m);
    return passes ? length : 0;
}

/* As password policies demand, and as little else is written: letters and digits, with both cases or an odd sign. */
static size_t strong(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    bool both_cases = m.capitals && m.capitals < m.letters;
    return length >= 8 && m.letters >= 3 && m.digits && (m.odd_signs || both_cases) ? length : 0;
}

/* For a key that is known by its ending: enough stands before it. */
static size_t long_enough(const uint8_t *match, size_t length, size_t before) {
    (void)match, (void)before;
    return length >= 32 ? length : 0;
}

bool syn_is_plain(uint8_t symbol) { return syn_is_letter(symbol) || is_ordinary_sign(symbol); }

bool syn_refuses_plain_words(syn_check check) { return check == generated || check == unusual || check == strong; }

syn_check syn_check_named(const char *name) {
    static const struct {
        const char *name;
        syn_check check;
    } checks[] = {{"card", card},       {"iban", iban},     {"mailbox", mailbox}, {"generated", generated},
                  {"unusual", unusual}, {"strong", strong}, {"long", long_enough}};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (!strcmp(name, checks[i].name)) return checks[i].check;
    return NULL;
}
