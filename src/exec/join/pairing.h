/* One lane's work on a join's pairs: tests the condition a batch of pairs at a time, and gathers
 * the result's rows into batches. Both keep their order. A pair whose condition fails with an error
 * is put to the host, and is then no match. Rows must stay in place until they are flushed.
 * Thread: worker. */
#pragma once

#include "exec/join/join.h"

typedef struct Pairing Pairing;

typedef struct Candidate {
    Arrival *arrival;
    KeptRow partner; /* Of the other side. Without a row, the candidate is no match. */
    int64_t weight;
} Candidate;

/* Hears whether a candidate is a match. It may give rows, but not propose. */
typedef bool (*Verdict)(Pairing *pairing, const Candidate *candidate, bool matches, Error *err);

struct Pairing {
    Join *join;
    Lane *lane;
    int side; /* Of the arrivals. Change it only when all is flushed. */
    Verdict verdict;
    /* An inner join only gives its matches. So it hears that all are, and the condition filters
     * what it gives, which decodes each pair once. */
    bool tests_results;
    uint32_t candidate_count, result_count;
    Candidate candidates[BATCH_ROWS];
    const char *results[2][BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
};

/* In the lane's scratch arena. */
Pairing *pairing_create(Join *join, Lane *lane, Verdict verdict);
MUST_CHECK bool pairing_propose(Pairing *pairing, const Candidate *candidate, Error *err);
/* Brings the verdicts on all that has been proposed. */
MUST_CHECK bool pairing_decide(Pairing *pairing, Error *err);
/* Decides, and emits all that has been given. */
MUST_CHECK bool pairing_flush(Pairing *pairing, Error *err);

/* Gives copies of a row of `side` with its partner, which for JOIN_MARK is the mark. */
MUST_CHECK bool pairing_give(Pairing *pairing, int side, const char *row, const char *partner,
                             int64_t weight, Error *err);

MUST_CHECK static inline bool pairing_give_match(Pairing *pairing, const Candidate *candidate,
                                                 Error *err)
{
    return pairing_give(pairing, pairing->side, candidate->arrival->row.data,
                        candidate->partner.row.data, candidate->weight, err);
}

MUST_CHECK static inline bool pairing_give_padded(Pairing *pairing, int side, const char *row,
                                                  Error *err)
{
    return pairing_give(pairing, side, row, pairing->join->null_row, 1, err);
}
