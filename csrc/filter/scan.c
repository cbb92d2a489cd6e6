#include "filter/scan.h"

#include <stdlib.h>

#include "filter/memo.h"
#include "filter/prefilter.h"
#include "filter/surroundings.h"
#include "platform.h"

#define CHECKPOINT 64    /* symbols between entries of the memo */
#define SIFT_ROUNDS 3    /* before an attempt is made, every start is tried on so many strides of symbols */
#define SIFT_STRIDE 3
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

/* A run that has read from `start` to `reached` without a match. Both count from the beginning of a prefiltered span. */
typedef struct {
    syn_state state;
    uint16_t start, reached;
} candidate;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

SYN_INLINE syn_state start_state(const scanner *s, unsigned mode, size_t at) {
    const syn_automaton *a = s->automaton;
    unsigned before;
    if (SYN_LIKELY(at >= s->segment.start + 8 && !syn_may_follow_escape(s->text + at)))
        before = a->class_of[s->text[at - 1]];
    else if (at == s->segment.start) before = (unsigned)s->opening;
    else before = a->class_of[a->built_in ? syn_symbol_before(s->text, s->segment.start, at) : s->text[at - 1]];
    return a->starts[mode * 256 + before];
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

/* The longest match from `state` at `at`. Most runs end before their first checkpoint, and never use the memo. */
SYN_INLINE status run(scanner *s, syn_state state, size_t at, syn_match *match) {
    size_t limit = smaller(s->horizon, s->segment.end), stop = smaller(limit, (at / CHECKPOINT + 2) * CHECKPOINT);
    *match = (syn_match){0};
    state = walk(s, state, at, stop, match);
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
        status result = run(s, start_state(s, rule->unless[i], at), at, &match);
        if (result != DONE) return result;
        *vetoed = match.accepted || match.met_marker; /* it may have matched what the marker replaced */
    }
    return DONE;
}

/* Tries the rules at the cursor, going from mode to mode until none leads on. The first run has come as far as
 * `reached` already, and is in `state` there. */
SYN_INLINE status attempt(scanner *s, syn_state state, size_t reached) {
    const syn_automaton *a = s->automaton;
    size_t at = s->position, resume = at + 1;
    unsigned kind = SYN_NONE;
    for (unsigned step = 0; step < MAX_STEPS; step++) {
        syn_match match;
        status result = run(s, state, reached, &match);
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
        reached = at = match.end;
        state = start_state(s, rule->then, at);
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

SYN_INLINE status attempt_at(scanner *s, size_t start, syn_state state, size_t reached) {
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
    return attempt(s, state, reached);
}

/* Drops the starts at which the automaton dies within a few symbols, which is nearly all. They all take each stride
 * together and without a branch, so that their loads overlap. Returns how many candidates are left. */
static size_t sift(const scanner *s, size_t from, const uint16_t *starts, size_t count, candidate *candidates) {
    const syn_automaton *a = s->automaton;
    const uint8_t *text = s->text + from;
    size_t room = s->segment.end - from;
    for (size_t i = 0; i < count; i++)
        candidates[i] = (candidate){start_state(s, 0, from + starts[i]), starts[i], starts[i]};
    for (size_t round = 0; round < SIFT_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            candidate c = candidates[i];
            if (SYN_LIKELY(c.reached + (size_t)SIFT_STRIDE <= room)) {
                syn_state state = c.state, lowest = UINT32_MAX;
                for (size_t step = 0; step < SIFT_STRIDE; step++) {
                    state = syn_automaton_read(a, state, text[c.reached + step]);
                    lowest = state - 1 < lowest ? state - 1 : lowest; /* the dead state wraps round to the top */
                }
                /* A stride that finds a match is left for the attempt to take. */
                syn_state moves = 0u - (lowest >= a->accepting - 1);
                c.state = (state & moves) | (c.state & ~moves);
                c.reached += SIFT_STRIDE & moves;
            }
            candidates[i] = c;
        }
        /* A loop of its own: where these stores go depends on the loads above, and later loads would wait for them. */
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            candidate c = candidates[i];
            candidates[kept] = c;
            kept += c.state != 0;
        }
        count = kept;
    }
    return count;
}

static status scan_segment(scanner *s) {
    size_t end = s->segment.end;
    if (s->position > end) return DONE;
    if (s->position < s->segment.start) s->position = s->segment.start;
    status result = follow(s);

    /* The prefilter cannot judge a start whose next symbols have not come yet. */
    size_t filtered = s->closing == UNWRITTEN ? end - smaller(end, SYN_PREFILTER_DEPTH) : end;
    while (result == DONE && s->position < filtered) {
        uint16_t starts[SYN_PREFILTER_SPAN];
        size_t from = s->position, count = smaller(filtered - from, SYN_PREFILTER_SPAN);
        size_t found = syn_prefilter(s->automaton->prefilter, s->text + from, count, end - from, starts);
        candidate candidates[SYN_PREFILTER_SPAN];
        found = sift(s, from, starts, found, candidates);
        for (const candidate *c = candidates; c < candidates + found && result == DONE; c++)
            if (from + c->start >= s->position) result = attempt_at(s, from + c->start, c->state, from + c->reached);
        if (result == DONE && s->position < from + count) s->position = from + count;
    }
    while (result == DONE && s->position < end)
        result = attempt_at(s, s->position, start_state(s, 0, s->position), s->position);
    return result;
}

static status scan_layer(scanner *s, bool last) {
    size_t length = last ? s->length : syn_before_open_marker(s->text, s->length);
    status result = DONE;
    s->position = (size_t)(s->cursor->position - s->offset);
    s->opening = SYN_CLASS_EDGE;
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

bool syn_scan(const syn_filter *filter, syn_text text, syn_piece *piece, syn_findings *findings) {
    uint8_t nearby[2048];
    uint8_t *symbols = text.ascii || text.length <= sizeof nearby ? nearby : malloc(text.length);
    if (!symbols) return false;
    if (piece) piece->settled = piece->offset + text.length;

    status result = DONE;
    for (size_t i = 0; i < filter->layer_count && result != NEEDS_MEMORY; i++) {
        const syn_layer *layer = &filter->layers[i];
        if (!text.ascii) syn_automaton_symbols(layer->automaton, text.characters, text.width, text.length, symbols);
        syn_cursor whole = {0};
        scanner s = {.filter = filter,
                     .automaton = layer->automaton,
                     .first_kind = layer->first_kind,
                     .text = text.ascii ? text.characters : symbols,
                     .length = text.length,
                     .offset = piece ? piece->offset : 0,
                     .findings = findings,
                     .cursor = piece ? &piece->cursors[i] : &whole};
        result = scan_layer(&s, !piece || piece->last);
        if (piece && !piece->last && settled_position(&s) < piece->settled) piece->settled = settled_position(&s);
    }
    if (symbols != nearby) free(symbols);
    syn_findings_merge(findings);
    return result != NEEDS_MEMORY;
}
