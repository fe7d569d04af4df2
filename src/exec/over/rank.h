/* What the two operators of PLAN_RANK share. Thread: worker. */
#pragma once

#include "exec/over/partitioned.h"

typedef struct Contender {
    Slice order, row;
    int64_t rank;
} Contender;

/* Best first. */
typedef List(Contender) Contenders;

typedef struct Rank {
    Partitioned partitioned;
    const RankPlan *plan;
    int64_t skipped, last; /* It gives the ranks above the first, up to the second. */
    /* For an OFFSET without a LIMIT: every row passes, and the leaders are taken back. */
    bool subtracts;
    StateTable *rows;
    KeyMap *shortlists; /* For each lane, in the compact operator. */
} Rank;

MUST_CHECK bool rank_init(Rank *self, bool (*absorb_group)(Outlet *), Error *err);
/* Gives those that the offset does not skip. */
MUST_CHECK bool rank_give(Outlet *out, const Contenders *leaders, int64_t time);
MUST_CHECK bool rank_give_difference(Outlet *out, const Contenders *before,
                                     const Contenders *after);

static inline int contender_compare(const Contender *left, const Contender *right)
{
    int order = slice_compare(left->order, right->order);
    return order != 0 ? order : slice_compare(left->row, right->row);
}
