#include "weights/links.h"

#include <math.h>
#include <stdlib.h>

/* Under 1, so that success strengthens a link; not far under, so that a newcomer gets its chance. */
#define NEUTRAL_RELIABILITY 0.9
/* The weight of one outcome. Failures must tell within a few tasks; durations vary more and are averaged longer. */
#define RELIABILITY_RATE 0.25
#define SLOWNESS_RATE 0.125
/* Differences in duration well below this come from the scheduler and the clock, not from the agent. */
#define NOISE_SECONDS 0.01
/* Speed changes a strength by this factor at most, either way. With it, SYN_MAX_STRENGTH is never exceeded. */
#define MAX_SPEED_FACTOR 4.0
#define MAX_SLOWNESS 40.0
#define FADED_HALF_LIVES 10

static double clamp(double value, double low, double high) { return value < low ? low : value > high ? high : value; }

/* The link as it is at `now`. A clock that went back fades nothing. */
static syn_link faded(const syn_links *links, size_t index, double now) {
    syn_link link = links->link[index];
    double kept = now > link.updated ? exp2((link.updated - now) / links->half_life) : 1;
    link.reliability = NEUTRAL_RELIABILITY + (link.reliability - NEUTRAL_RELIABILITY) * kept;
    link.evidence *= kept;
    link.updated = now;
    return link;
}

/* Reliability counts squared: in plain proportion, an agent that fails four tasks in five would keep too many. */
static double strength(const syn_links *links, size_t index, double now) {
    syn_link link = faded(links, index, now);
    double reliability = link.reliability / NEUTRAL_RELIABILITY;
    double speed = exp(link.evidence * (links->usual_slowness - link.slowness));
    speed = clamp(speed, 1 / MAX_SPEED_FACTOR, MAX_SPEED_FACTOR);
    return clamp(reliability * reliability * speed, SYN_MIN_STRENGTH, SYN_MAX_STRENGTH);
}

static void summarise(syn_links *links, double now) {
    if (links->changes <= links->count / 8 && fabs(now - links->summarised) < links->half_life / 64) return;
    double evidence = 0, slowness = 0;
    for (size_t i = 0; i < links->count; i++) {
        syn_link link = faded(links, i, now);
        evidence += link.evidence;
        slowness += link.evidence * link.slowness;
    }
    links->usual_slowness = evidence > 0 ? slowness / evidence : 0;
    links->summarised = now;
    links->changes = 0;
}

void syn_links_free(syn_links *links) {
    free(links->link);
    *links = (syn_links){.half_life = links->half_life};
}

bool syn_links_add(syn_links *links, double now) {
    if (links->count == links->capacity) {
        size_t capacity = links->capacity ? links->capacity * 2 : 2;
        syn_link *larger = realloc(links->link, capacity * sizeof *larger);
        if (!larger) return false;
        links->link = larger;
        links->capacity = capacity;
    }
    syn_links_set(links, links->count++, &(syn_link){.reliability = NEUTRAL_RELIABILITY, .updated = now});
    return true;
}

void syn_links_remove(syn_links *links, size_t index) { syn_links_set(links, index, &links->link[--links->count]); }

void syn_links_set(syn_links *links, size_t index, const syn_link *link) {
    links->link[index] = *link;
    links->changes++;
}

bool syn_link_valid(const syn_link *link) {
    return link->reliability >= 0 && link->reliability <= 1 && link->evidence >= 0 && link->evidence <= 1 &&
           link->slowness >= 0 && link->slowness <= MAX_SLOWNESS && isfinite(link->updated);
}

void syn_links_record(syn_links *links, size_t index, bool success, double seconds, double now) {
    syn_link link = faded(links, index, now);
    link.reliability += RELIABILITY_RATE * ((success ? 1 : 0) - link.reliability);
    if (success) {
        /* Averaging logarithms keeps one stall from outweighing many ordinary runs. */
        double slowness = clamp(log1p(seconds / NOISE_SECONDS), 0, MAX_SLOWNESS);
        link.evidence += SLOWNESS_RATE * (1 - link.evidence);
        link.slowness += SLOWNESS_RATE / link.evidence * (slowness - link.slowness);
        link.slowness = clamp(link.slowness, 0, MAX_SLOWNESS); /* against rounding */
        link.successes++;
    } else {
        link.failures++;
    }
    syn_links_set(links, index, &link);
}

double syn_links_strength(syn_links *links, size_t index, double now) {
    summarise(links, now);
    return strength(links, index, now);
}

bool syn_links_faded(const syn_links *links, size_t index, double now) {
    return now - links->link[index].updated > FADED_HALF_LIVES * links->half_life;
}
