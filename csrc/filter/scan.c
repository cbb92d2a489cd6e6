#include "filter/scan.h"

#include <stdlib.h>

#include "filter/memo.h"
#include "filter/prefilter.h"
#include "filter/surroundings.h"
#include "platform.h"

#define CHECKPOINT 64    /* symbols between entries of the memo */
#define LONG_WORD 16
#define MAX_STEPS 32     /* rules in one attempt, which bounds the words between a cue and its value */
#define FOLLOW_STEP 1024 /* an over-long match ends where it has not grown for so many symbols */
#define UNWRITTEN (-1)   /* in place of a class: the stream goes on, with text that has not come yet */

typedef enum { DONE, NEEDS_TEXT, NEEDS_MEMORY } status;

/* One layer at work on one text. Markers cut the text into segments, and no rule reads past a segment's ends: that is
 * why a second pass changes nothing. */
typedef struct {
    const syn_filter *filter;
    const syn_automaton *automaton;
    syn_sieve *sieve;
    uint32_t first_kind;
    const uint8_t *text;
    size_t length;
    uint64_t offset;
    syn_findings *findings;

    syn_span segment;
    int opening, closing; /* the classes that stand before and after the segment */

    syn_cursor *cursor;
    size_t position; /* the cursor's, in `text` */
    size_t horizon;  /* where attempts are cut off; shared by a block of starts, so that they can share the memo */
    syn_memo memo;
} scanner;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

SYN_INLINE unsigned class_before(const scanner *s, size_t at) {
    const syn_automaton *a = s->automaton;
    if (SYN_LIKELY(at >= s->segment.start + 8 && !syn_may_follow_escape(s->text + at)))
        return a->class_of[s->text[at - 1]];
    if (at == s->segment.start) return (unsigned)s->opening;
    return a->class_of[a->built_in ? syn_symbol_before(s->text, s->segment.start, at) : s->text[at - 1]];
}

/* Steps from `at` to `stop`, noting matches. Returns the state at `stop`, or 0 if the run ended. */
SYN_INLINE syn_state walk(const scanner *s, syn_state state, size_t at, size_t stop, syn_match *match) {
    const syn_automaton *a = s->automaton;
    for (; at < stop; at++) {
        syn_state next = syn_automaton_read(a, state, s->text[at]);
        if (next < a->accepting) {
            if (next) *match = (syn_match){at, state, next, false};
            if (next < a->stopping) return 0;
        }
        state = next;
    }
    return state;
}

/* Takes the last step of a run that is still alive at `limit`. */
static status close_run(const scanner *s, syn_state state, size_t limit, syn_match *match) {
    const syn_automaton *a = s->automaton;
    int after = limit < s->segment.end ? SYN_CLASS_EDGE : s->closing;
    if (after == UNWRITTEN) return NEEDS_TEXT;
    syn_state next = syn_automaton_next(a, state, (unsigned)after);
    if (next && next < a->accepting) *match = (syn_match){limit, state, next, false};
    match->met_marker = after == SYN_CLASS_MARKER;
    return DONE;
}

static status finish_long_run(scanner *s, syn_state state, size_t at, size_t limit, syn_match *match) {
    while (state && at < limit) {
        const syn_match *earlier;
        if (!syn_memo_visit(&s->memo, at, state, s->position, &earlier)) return NEEDS_MEMORY;
        if (earlier) {
            if (earlier->accepted && earlier->end >= at) *match = *earlier;
            match->met_marker = earlier->met_marker;
            state = 0;
        } else {
            size_t stop = smaller(limit, at + CHECKPOINT);
            state = walk(s, state, at, stop, match);
            at = stop;
        }
    }
    status result = state ? close_run(s, state, limit, match) : DONE;
    return syn_memo_finish(&s->memo, *match) ? result : NEEDS_MEMORY;
}

/* The longest match of `mode` at `at`. Most runs end before their first checkpoint, and never use the memo. */
SYN_INLINE status run(scanner *s, unsigned mode, size_t at, syn_match *match) {
    size_t limit = smaller(s->horizon, s->segment.end), stop = smaller(limit, (at / CHECKPOINT + 2) * CHECKPOINT);
    *match = (syn_match){0};
    syn_state state = walk(s, s->automaton->starts[mode * 256 + class_before(s, at)], at, stop, match);
    if (!state) return DONE;
    return stop == limit ? close_run(s, state, limit, match) : finish_long_run(s, state, stop, limit, match);
}

static status report(scanner *s, syn_span span, uint32_t kind) {
    if (s->filter->spared[kind]) return DONE;
    syn_finding finding = {s->offset + span.start, s->offset + span.end, kind,
                           syn_json_quoting(s->text, s->length, span)};
    if (finding.end > s->cursor->covered) s->cursor->covered = finding.end;
    return syn_findings_add(s->findings, finding) ? DONE : NEEDS_MEMORY;
}

/* Removes the rest of an over-long match, a step at a time, so that a stream need not hold it. */
static status follow(scanner *s) {
    while (s->cursor->following) {
        size_t limit = smaller(s->segment.end, s->position + FOLLOW_STEP);
        syn_match match = {0};
        syn_state state = walk(s, s->cursor->following, s->position, limit, &match);
        status result = state ? close_run(s, state, limit, &match) : DONE;
        if (result != DONE) return result;
        if (match.end <= s->position) break;
        /* One symbol of overlap joins this step to the last. */
        if ((result = report(s, (syn_span){s->position - 1, match.end}, s->cursor->kind)) != DONE) return result;
        s->position = match.end;
        s->cursor->following = match.state;
    }
    s->cursor->following = 0;
    return DONE;
}

/* What a rule that matched from `start` to `end` removes; empty if nothing. */
SYN_INLINE syn_span removal(const scanner *s, unsigned rule_number, size_t start, size_t end) {
    const syn_rule *rule = &s->automaton->rules[rule_number];
    if (SYN_LIKELY(rule->removes == SYN_REMOVES_NOTHING)) return (syn_span){0, 0};
    syn_check check = s->automaton->checks[rule_number];
    /* In the output a check cannot look back past a finding, so here it does not either. */
    size_t floor = s->segment.start;
    uint64_t covered = s->cursor->covered;
    if (covered > s->offset + floor && covered < s->offset + start) floor = (size_t)(covered - s->offset);
    switch (rule->removes) {
    case SYN_REMOVES_ATTEMPT: start = s->position; break;
    case SYN_REMOVES_BEFORE: end = start; /* fall through */
    case SYN_REMOVES_GROWN: start = syn_reach_back(rule, s->text, s->segment.start, start); break;
    default: break;
    }
    return (syn_span){start, check ? start + check(s->text + start, end - start, start - smaller(floor, start)) : end};
}

SYN_INLINE status ask_guards(scanner *s, const syn_rule *rule, size_t at, bool *vetoed) {
    for (unsigned i = 0; i < SYN_MAX_GUARDS && rule->unless[i] && !*vetoed; i++) {
        syn_match match;
        status result = run(s, rule->unless[i], at, &match);
        if (result != DONE) return result;
        *vetoed = match.accepted || match.met_marker; /* it may have matched what the marker replaced */
    }
    return DONE;
}

/* Tries the rules at the cursor, going from mode to mode until none leads on. */
static status attempt(scanner *s) {
    const syn_automaton *a = s->automaton;
    size_t at = s->position, resume = at + 1;
    unsigned kind = SYN_NONE, mode = 0;
    for (unsigned step = 0; step < MAX_STEPS; step++) {
        syn_match match;
        status result = run(s, mode, at, &match);
        if (result != DONE) return result;
        if (!match.accepted) break;

        unsigned number = syn_automaton_rule(a, match.accepted);
        const syn_rule *rule = &a->rules[number];
        if (rule->kind != SYN_NONE) kind = rule->kind;
        syn_span secret = removal(s, number, at, match.end);
        bool found = secret.start < secret.end && kind != SYN_NONE, vetoed = false;
        if ((found || rule->then != SYN_NONE) && (result = ask_guards(s, rule, at, &vetoed)) != DONE) return result;
        if (vetoed) break;
        /* The marker may have cut short a longer match, which was judged harmless. */
        if (match.met_marker && (a->checks[number] || rule->unless[0])) found = false;

        /* The search goes on after the first rule's match. So a value is searched too, for a secret that outruns it. */
        size_t taken = rule->removes ? secret.end : match.end;
        bool spares = !rule->removes && rule->then == SYN_NONE;
        /* A spare that may begin in a finding hides nothing: it will not be there in the output. */
        if (step == 0 && taken > resume && !(spares && s->cursor->covered > s->offset + at)) resume = taken;
        if (found) {
            if ((result = report(s, secret, s->first_kind + kind)) != DONE) return result;
            if (secret.end == match.end && match.end + FOLLOW_STEP > s->horizon) {
                s->position = match.end;
                s->cursor->following = match.state;
                s->cursor->kind = s->first_kind + kind;
                return follow(s);
            }
        }
        if (rule->then == SYN_NONE) break;
        at = match.end;
        mode = rule->then;
    }
    /* A match that began in a finding will not be there in the output, so it must not hide what follows the finding. */
    uint64_t covered = s->cursor->covered;
    s->position = covered > s->offset + s->position ? smaller(resume, (size_t)(covered - s->offset)) : resume;
    return DONE;
}

/* The built-in rules start at a line end only to remove the long word before it. Knowing that, a stream can give out
 * any other line without waiting for the next. */
static bool ends_ordinary_line(const scanner *s, size_t at) {
    if (!s->automaton->built_in || (s->text[at] != '\n' && s->text[at] != '\r')) return false;
    size_t word = 0;
    while (word < LONG_WORD && at - word > s->segment.start && s->text[at - word - 1] > ' ') word++;
    return word < LONG_WORD;
}

static status attempt_at(scanner *s, size_t start) {
    if (ends_ordinary_line(s, start)) {
        s->position = start + 1;
        return DONE;
    }
    size_t horizon = start - (size_t)((s->offset + start) % SYN_MATCH_LIMIT) + 2 * SYN_MATCH_LIMIT;
    if (horizon != s->horizon) {
        syn_memo_clear(&s->memo);
        s->horizon = horizon;
    }
    s->position = start;
    return attempt(s);
}

/* Writes the offsets, among the `span` from `from` on, that are worth an attempt. Returns how many. */
static size_t find_starts(const scanner *s, size_t from, size_t span, uint16_t *starts) {
    const syn_automaton *a = s->automaton;
    size_t length = s->segment.end - from, count = syn_prefilter(a->prefilter, s->text + from, span, length, starts);
    if (!count || !s->sieve) return count;
    uint8_t before[SYN_PREFILTER_SPAN];
    for (size_t i = 0; i < count; i++) before[i] = (uint8_t)class_before(s, from + starts[i]);
    return syn_sieve_starts(s->sieve, a, &(syn_starts){s->text + from, span, length, starts, before, count});
}

static status scan_segment(scanner *s) {
    size_t end = s->segment.end;
    if (s->position > end) return DONE;
    if (s->position < s->segment.start) s->position = s->segment.start;
    status result = s->cursor->following ? follow(s) : DONE;

    /* The prefilter cannot judge a start whose next symbols have not come yet. */
    size_t filtered = s->closing == UNWRITTEN ? end - smaller(end, SYN_PREFILTER_DEPTH) : end;
    while (result == DONE && s->position < filtered) {
        uint16_t starts[SYN_PREFILTER_SPAN + 1];
        size_t from = s->position, span = smaller(filtered - from, SYN_PREFILTER_SPAN);
        size_t count = find_starts(s, from, span, starts);
        for (size_t i = 0; i < count && result == DONE; i++)
            if (from + starts[i] >= s->position) result = attempt_at(s, from + starts[i]);
        if (result == DONE && s->position < from + span) s->position = from + span;
    }
    while (result == DONE && s->position < end) result = attempt_at(s, s->position);
    return result;
}

static status scan_layer(scanner *s, bool last) {
    size_t length = last ? s->length : syn_before_open_marker(s->text, s->length);
    status result = DONE;
    s->position = (size_t)(s->cursor->position - s->offset);
    s->opening = SYN_CLASS_EDGE;
    s->horizon = 0;
    s->memo = (syn_memo){0};
    for (size_t from = 0; result == DONE;) {
        syn_span marker = syn_find_marker(s->text, from, length, s->filter->kinds);
        s->segment = (syn_span){from, marker.start};
        s->closing = marker.start < length ? SYN_CLASS_MARKER : last ? SYN_CLASS_EDGE : UNWRITTEN;
        result = scan_segment(s);
        if (marker.start == length) break;
        from = marker.end;
        s->opening = SYN_CLASS_MARKER;
    }
    s->cursor->position = s->offset + s->position;
    syn_memo_clear(&s->memo);
    return result;
}

/* A later match can grow leftwards from the cursor, but never over white space. */
static uint64_t settled_position(const scanner *s) {
    size_t at = s->position;
    while (at && s->position - at < SYN_REACH && s->text[at - 1] > ' ') at--;
    return s->offset + at;
}

bool syn_scan(const syn_filter *filter, syn_sieve *sieves, syn_text text, syn_piece *piece, syn_findings *findings) {
    uint8_t nearby[2048];
    uint8_t *symbols = text.ascii || text.length <= sizeof nearby ? nearby : malloc(text.length);
    if (!symbols) return false;
    if (piece) piece->settled = piece->offset + text.length;

    status result = DONE;
    for (size_t i = 0; i < filter->layer_count && result != NEEDS_MEMORY; i++) {
        const syn_layer *layer = &filter->layers[i];
        if (!text.ascii) syn_automaton_symbols(layer->automaton, text.characters, text.width, text.length, symbols);
        syn_cursor whole = {0};
        /* Field by field: for an initialiser, compilers clear all of it first, which a short message would notice. */
        scanner s;
        s.filter = filter;
        s.automaton = layer->automaton;
        s.sieve = sieves ? &sieves[i] : NULL;
        s.first_kind = layer->first_kind;
        s.text = text.ascii ? text.characters : symbols;
        s.length = text.length;
        s.offset = piece ? piece->offset : 0;
        s.findings = findings;
        s.cursor = piece ? &piece->cursors[i] : &whole;
        result = scan_layer(&s, !piece || piece->last);
        if (piece && !piece->last && settled_position(&s) < piece->settled) piece->settled = settled_position(&s);
    }
    if (symbols != nearby) free(symbols);
    syn_findings_merge(findings);
    return result != NEEDS_MEMORY;
}
