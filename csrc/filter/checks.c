#include "filter/checks.h"

#include "filter/ascii.h"

#define MAX_DIGITS 24

static size_t capped(size_t length) { return length < SYN_REACH ? length : SYN_REACH; }

/* The digits of a match, with X as ten. Returns how many, or 0 if they are too many or all alike. */
static size_t read_digits(const uint8_t *match, size_t length, unsigned *digits) {
    size_t count = 0;
    bool varied = false;
    for (size_t i = 0; i < capped(length); i++) {
        if (!syn_is_digit(match[i]) && (match[i] | 0x20) != 'x') continue;
        if (count == MAX_DIGITS) return 0;
        digits[count] = syn_is_digit(match[i]) ? (unsigned)(match[i] - '0') : 10;
        varied |= digits[count++] != digits[0];
    }
    return varied ? count : 0;
}

static size_t luhn(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    unsigned digits[MAX_DIGITS], sum = 0;
    size_t count = read_digits(match, length, digits);
    for (size_t i = 0; i < count; i++) {
        unsigned digit = digits[count - 1 - i];
        sum += i % 2 ? digit * 2 % 10 + digit / 5 : digit;
    }
    return count && sum % 10 == 0 ? length : 0;
}

/* Whether the digit at `last` is the Brazilian check digit of those before it, with weights from 2 to `heaviest`. */
static bool ends_modulo_11(const unsigned *digits, size_t last, unsigned heaviest) {
    unsigned sum = 0;
    for (size_t i = 0; i < last; i++) sum += digits[last - 1 - i] * (2 + (unsigned)i % (heaviest - 1));
    return sum * 10 % 11 % 10 == digits[last];
}

/* A CPF has 11 digits and a CNPJ 14. */
static size_t brazilian(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    unsigned digits[MAX_DIGITS];
    size_t count = read_digits(match, length, digits);
    if (count != 11 && count != 14) return 0;
    unsigned heaviest = count == 11 ? 11 : 9;
    return ends_modulo_11(digits, count - 2, heaviest) && ends_modulo_11(digits, count - 1, heaviest) ? length : 0;
}

/* ISO 7064 MOD 11-2, as in a Chinese resident identity number. */
static size_t resident(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    unsigned digits[MAX_DIGITS], sum = 0;
    size_t count = read_digits(match, length, digits);
    for (size_t i = 0; i < count; i++) sum = (sum * 2 + digits[i]) % 11;
    return sum == 1 ? length : 0;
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

/* `name@host` is no address where it is the login of a URL. */
static size_t mailbox(const uint8_t *match, size_t length, size_t before) {
    for (size_t back = 1; back + 2 <= capped(before); back++) {
        const uint8_t *c = match - back;
        if (*c == '/') return c[-1] == '/' && c[-2] == ':' ? 0 : length;
        if (*c <= ' ' || *c > '~' || syn_is_one_of(*c, "\"'<>,;?|\\")) break;
    }
    return length;
}

typedef struct {
    size_t letters, digits, symbols;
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
            m.symbols += !syn_is_one_of(value[i], " -_./':,()[]");
        }
    }
    return m;
}

/* Made by a machine: not a name, a path or a phrase. */
static size_t generated(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    size_t content = m.letters + m.digits;
    bool unspoken = m.in_words * 5 < content * 3, studded = m.numbers >= 3 && m.in_words * 5 < content * 4;
    return content >= 8 && (unspoken || studded) ? length : 0;
}

/* Not an ordinary word or identifier: it has a digit or an odd sign, or cannot be spoken. */
static size_t unusual(const uint8_t *match, size_t length, size_t before) {
    (void)before;
    makeup m = measure(match, capped(length));
    if (m.digits) return length >= 4 ? length : 0;
    if (m.symbols) return m.letters >= 3 && length >= 6 ? length : 0;
    return m.letters >= 8 && m.in_words * 2 < m.letters ? length : 0;
}

syn_check syn_check_named(const char *name) {
    static const struct {
        const char *name;
        syn_check check;
    } checks[] = {{"luhn", luhn},       {"brazilian", brazilian}, {"resident", resident}, {"iban", iban},
                  {"mailbox", mailbox}, {"generated", generated}, {"unusual", unusual}};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (!strcmp(name, checks[i].name)) return checks[i].check;
    return NULL;
}
