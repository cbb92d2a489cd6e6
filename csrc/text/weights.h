/* The ranker's weights: one set for all data. `python -m benchmarks.quality.ranking` measures a change. */
#ifndef SYNAPSE_WEIGHTS_H
#define SYNAPSE_WEIGHTS_H

enum { NEIGHBOURS = 2 };

/* BM25's k1 and b */
#define SATURATION 0.8f
#define LENGTH_EFFECT 0.5f

/* What a word counts for in the windows of the turns around it, from two before to two after: talk runs forward. */
#define WINDOW_SHARES {0.3f, 0.6f, 1.0f, 1.0f, 0.8f}

/* Matches. The best of each kind is about 1. */
#define TURN 0.4f
#define TURN_SQUARED 0.6f /* keeps the best direct hit above its neighbours */
#define FIRST_MENTION 0.4f
#define WINDOW 1.5f
#define SESSION 1.0f
#define ANSWER 0.8f
#define EARLIER_TURN 0.4f /* two and four turns back, which in a dialogue are the same speaker's */
#define EXTRA 3.0f

/* What the query names */
#define SPEAKER 0.8f
#define FIRST_SPEAKER 1.6f
#define PERIOD 3.0f
#define AFTER_PERIOD 1.0f /* twice this for a turn with a time word: things are told some days after they happen */
#define AFTER_PERIOD_SECONDS (7 * 86400.0)
#define WHEN 0.8f

/* Signs that a turn tells something */
#define STATEMENT 0.2f
#define TIME_WORD 0.2f
#define FIRST_PERSON 0.2f
#define OPENING 0.3f
#define NAME 0.3f
#define RARE_WORDS 0.3f
#define RARE_WORDS_MAX 5
#define RARE_HOLDERS 3
#define PRIORS_FOR_KEYWORDS 0.02f /* Bare keywords ask for the turns that hold them, whatever those tell. */

#define RECENCY 0.4f
#define RECENCY_SECONDS (30 * 86400.0) /* the age at which half of it is left */
#define AUTOMATED 0.4f                 /* a factor */

#endif
