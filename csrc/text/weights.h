/* The ranker's weights: one set for all data. `python -m benchmarks.quality.ranking` measures a change. */
#ifndef SYNAPSE_WEIGHTS_H
#define SYNAPSE_WEIGHTS_H

enum { NEIGHBOURS = 2 };

/* BM25's k1 and b */
#define SATURATION 1.2f
#define LENGTH_EFFECT 0.5f

/* Matches, each as a share of the query's best */
#define TURN 1.0f
#define WINDOW 1.4f
#define SESSION 0.8f
#define ANSWER 0.7f
#define TWO_BACK 0.3f
#define EXTRA 2.0f

/* What the query names */
#define SPEAKER 1.1f
#define PERIOD 2.5f
#define WHEN 0.8f

/* Priors */
#define LENGTH 0.3f
#define STATEMENT 0.2f
#define TIME_WORD 0.2f
#define FIRST_PERSON 0.2f
#define OPENING 0.2f
#define RECENCY 0.2f
#define RECENCY_SECONDS (30 * 86400.0)
#define AUTOMATED 0.4f

#endif
