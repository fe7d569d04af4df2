#include "exec/over/rank.h"

#include "state/row.h"

bool rank_init(Rank *self, bool (*absorb_group)(Outlet *), Error *err)
{
    Operator *base = &self->partitioned.base;
    const RankPlan *plan = self->plan = base->node->rank;
    partitioned_init(&self->partitioned, &plan->ordering, absorb_group);
    self->rows = operator_add_table(base, "rows", !plan->is_compact);

    Limits limits;
    if (!operator_limits(base, plan->limit, plan->offset, &limits, err))
        return false;

    self->subtracts = limits.limit == NO_LIMIT && plan->ordering.pace == PACE_CHANGES;
    self->skipped = self->subtracts ? 0 : limits.offset;
    if (self->subtracts)
        self->last = limits.offset;
    else if (__builtin_add_overflow(limits.offset, limits.limit, &self->last))
        self->last = INT64_MAX;
    return true;
}

static bool give(Outlet *out, const Contender *leader, int64_t time, int64_t weight)
{
    const Rank *self = (Rank *)out->owner;
    Outgoing outgoing = {leader->row.data, .time = time};
    if (self->plan->gives_rank)
        outgoing.added = row_of_number(leader->rank, out->lane->step_arena);
    return outlet_give(out, outgoing, self->subtracts ? -weight : weight);
}

static size_t first_given(const Rank *self, const Contenders *leaders)
{
    size_t at = 0;
    while (at < leaders->count && leaders->items[at].rank <= self->skipped)
        at++;
    return at;
}

bool rank_give(Outlet *out, const Contenders *leaders, int64_t time)
{
    for (size_t i = first_given((Rank *)out->owner, leaders); i < leaders->count; i++)
        if (!give(out, &leaders->items[i], time, 1))
            return false;
    return true;
}

bool rank_give_difference(Outlet *out, const Contenders *before, const Contenders *after)
{
    const Rank *self = (Rank *)out->owner;
    size_t old = first_given(self, before), new = first_given(self, after);
    while (old < before->count || new < after->count) {
        int order = old == before->count ? 1
                    : new == after->count
                        ? -1
                        : contender_compare(&before->items[old], &after->items[new]);
        bool stays = order == 0 &&
                     (!self->plan->gives_rank || before->items[old].rank == after->items[new].rank);
        if (!stays && ((order <= 0 && !give(out, &before->items[old], 0, -1)) ||
                       (order >= 0 && !give(out, &after->items[new], 0, 1))))
            return false;
        old += order <= 0;
        new += order >= 0;
    }
    return true;
}
