#include "text/budget.h"

enum { TOKEN = 100 }; /* Costs are hundredths of a token. */

/* Written without branches, so that compilers vectorise the sum. */
SYN_INLINE uint8_t byte_cost(uint8_t c) {
    uint8_t cost = TOKEN;
    cost = (uint8_t)(c - '!') <= '~' - '!' ? 75 : cost;
    cost = (uint8_t)(c - 'A') < 26 ? 60 : cost;
    cost = (uint8_t)(c - 'a') < 26 ? 28 : cost;
    cost = (uint8_t)(c - '0') < 10 ? TOKEN : cost; /* Several models spend a token on each digit. */
    return c == ' ' ? 25 : cost;
}

SYN_INLINE unsigned cost_of(uint32_t point) {
    if (point < 0x100) return byte_cost((uint8_t)point);
    if (point - 0x400 < 0x100) return 60;                     /* Cyrillic */
    if (point < 0x800 || point - 0x2000 < 0x70) return TOKEN; /* other alphabets of two bytes, and punctuation */
    if (point - 0x3000 < 0xA800 || point - 0xFF00 < 0xF0) return 130; /* Chinese, Japanese and Korean */
    return point < 0x10000 ? 2 * TOKEN : 3 * TOKEN;
}

uint64_t syn_budget_count(syn_text text) {
    uint64_t cost = 0;
    if (text.width == 1)
        for (size_t i = 0; i < text.length; i++) cost += byte_cost(((const uint8_t *)text.data)[i]);
    else
        for (size_t i = 0; i < text.length; i++) cost += cost_of(syn_text_at(text, i));
    return (cost + TOKEN - 1) / TOKEN;
}

size_t syn_budget_fit(syn_text text, uint64_t tokens) {
    uint64_t cost = 0, most = tokens > UINT64_MAX / TOKEN ? UINT64_MAX : tokens * TOKEN;
    size_t length = 0;
    while (length < text.length && (cost += cost_of(syn_text_at(text, length))) <= most) length++;
    return length;
}
