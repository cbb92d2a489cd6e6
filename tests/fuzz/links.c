/* The links against a plain list of tallies, with durations and clocks of any size. */
#include "weights/links.h"

#include <float.h>
#include <math.h>

#include "fuzz.h"

#define MOST 40
#define PICK(run, array) (array)[fuzz_below(run, sizeof(array) / sizeof *(array))]

typedef struct {
    uint64_t successes, failures;
    double reliability, updated;
} plain_link;

static void record(fuzz_run *run, syn_links *links, size_t index, plain_link *plain, double now) {
    static const double durations[] = {0, DBL_MIN, 1e-6, 0.01, 1, 30, 1e9, DBL_MAX};
    bool success = fuzz_below(run, (uint32_t)index % 3 + 2);
    syn_links_record(links, index, success, PICK(run, durations), now);
    double kept = pow(0.5, fmax(now - plain->updated, 0) / links->half_life);
    plain->reliability = 0.75 * (kept * plain->reliability + (1 - kept) * 0.9) + (success ? 0.25 : 0);
    plain->updated = now;
    ++*(success ? &plain->successes : &plain->failures);
}

static void check(syn_links *links, const plain_link *plain, double now) {
    for (size_t i = 0; i < links->count; i++) {
        const syn_link *link = &links->link[i];
        FUZZ_CHECK(syn_link_valid(link));
        FUZZ_CHECK(link->successes == plain[i].successes && link->failures == plain[i].failures);
        FUZZ_CHECK(fabs(link->reliability - plain[i].reliability) < 1e-9);
        double strength = syn_links_strength(links, i, now);
        FUZZ_CHECK(strength >= SYN_MIN_STRENGTH && strength <= SYN_MAX_STRENGTH);
        if (!link->successes) FUZZ_CHECK(link->failures ? strength <= 1 : strength == 1);
        if (syn_links_faded(links, i, now)) FUZZ_CHECK(fabs(strength - 1) < 0.05);
    }
}

static void check_refusal(fuzz_run *run, syn_link link) {
    double *fields[] = {&link.reliability, &link.slowness, &link.evidence, &link.updated};
    const double wrong[] = {NAN, INFINITY, -INFINITY};
    *PICK(run, fields) = PICK(run, wrong);
    FUZZ_CHECK(!syn_link_valid(&link));
}

int main(int argc, char **argv) {
    static const double half_lives[] = {1e-9, 1, 3600, 1e12}, steps[] = {0, 0, 0, 1e-3, 1, 60, -60, 4e4, -4e4};
    fuzz_run run = fuzz_start(argc, argv);
    syn_links links = {.half_life = 3600};
    plain_link plain[MOST];
    double now = 1.7e9;
    for (long round = 0; round < run.rounds; round++) {
        uint32_t action = fuzz_below(&run, 1000);
        size_t index = fuzz_below(&run, (uint32_t)links.count);
        now += PICK(&run, steps);
        if (action == 0) {
            syn_links_free(&links);
            links.half_life = PICK(&run, half_lives);
        } else if (!links.count || (action < 80 && links.count < MOST)) {
            plain[links.count] = (plain_link){.reliability = 0.9, .updated = now};
            FUZZ_CHECK(syn_links_add(&links, now));
        } else if (action < 130) {
            syn_links_remove(&links, index);
            plain[index] = plain[links.count];
        } else if (action < 160) {
            size_t from = fuzz_below(&run, (uint32_t)links.count);
            check_refusal(&run, links.link[from]);
            syn_links_set(&links, index, &links.link[from]);
            plain[index] = plain[from];
        } else {
            record(&run, &links, index, &plain[index], now);
        }
        check(&links, plain, now);
    }
    syn_links_free(&links);
    return 0;
}
