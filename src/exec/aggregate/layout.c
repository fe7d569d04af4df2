/* Decides how each call of an aggregate keeps its state, and where. */
#include "exec/aggregate/aggregate.h"

_Static_assert(sizeof(Partial) == sizeof(GroupHeader), "accumulators have one offset in both");

static CallMode mode_of(const CallLayout *call, bool append_only)
{
    const AggregateFunction *function = call->plan.function;
    if (aggregate_only_accumulates(function, call->plan.distinct, append_only))
        return CALL_PLAIN;
    if (aggregate_picks_one(function))
        return append_only ? CALL_BEST : CALL_PICK;
    if (function->fold != NULL)
        return CALL_FOLD;
    bool only_counts = function->arg == TYPE_ANY;
    return call->has_variants && !only_counts ? CALL_VARIANTS : CALL_DISTINCT;
}

static void add_call(Aggregate *self, AggregateCall plan, int output)
{
    const PlanNode *input = self->base.node->input;
    CallLayout call = {plan, output};
    call.has_variants =
        plan.column >= 0 && aggregate_type_has_variants(input->columns[plan.column].type);
    call.mode = mode_of(&call, input->append_only);
    self->has_picks |= call.mode == CALL_PICK;
    self->has_folds |= call.mode == CALL_FOLD;
    list_push_in(&self->base.flow->arena, &self->calls, call);
}

bool aggregate_add_extreme(Aggregate *self, const char *name, int column, int output, Error *err)
{
    TypeId type = self->base.node->input->columns[column].type.id;
    TypeId result, arg = type_is_nested(type) ? TYPE_VARCHAR : type;
    const AggregateFunction *function = aggregate_resolve(name, &arg, 1, &result, err);
    if (function != NULL)
        add_call(self, (AggregateCall){function, column, .separator = -1, .filter = -1}, output);
    return function != NULL;
}

/* Gives whether the call is the first of its set. */
static bool join_set(Aggregate *self, CallLayout *call)
{
    CallLayout *first = self->calls.items;
    while (first < call && (first->sharers.count == 0 || first->sharers.count == MAX_SHARERS ||
                            first->plan.column != call->plan.column))
        first++;
    list_push_in(&self->base.flow->arena, &first->sharers, call);
    return first == call;
}

static size_t reserve(size_t *size, size_t more)
{
    *size += more;
    return *size - more;
}

/* Of the plain calls, or of the others. */
static void place_fixed_parts(Aggregate *self, bool plain)
{
    list_each (call, &self->calls) {
        if ((call->mode == CALL_PLAIN) != plain)
            continue;
        size_t size = call_has_accumulator(call) ? call->plan.function->state_size : sizeof(Stored);
        call->offset = reserve(&self->fixed_size, size);
        if (call->mode == CALL_DISTINCT && join_set(self, call))
            call->set_offset = reserve(&self->fixed_size, sizeof(uint64_t));
    }
}

static void place_values(Aggregate *self, size_t partial_size)
{
    Operator *base = &self->base;
    list_each (call, &self->calls) {
        bool has_set = call->sharers.count > 0;
        if (call->mode <= CALL_DISTINCT && !has_set)
            continue;
        call->seen_offset = reserve(&partial_size, has_set ? sizeof(Sightings) : sizeof(void *));
        const char *role = arena_printf(&base->flow->arena, "%s %td", has_set ? "set" : "values",
                                        call - self->calls.items);
        if (call->mode != CALL_BEST)
            call->values = operator_add_table(base, role, !has_set);
    }
    self->summary_size = offsetof(Summary, partial) + partial_size;
}

static void order_keys(Aggregate *self)
{
    const AggregatePlan *plan = self->plan;
    self->key_columns = ARENA_ARRAY(&self->base.flow->arena, int, plan->key_count);
    if (plan->emit == EMIT_ON_WINDOW)
        self->key_columns[self->key_count++] = plan->window_end;
    if (plan->slicing == SLICING_PANES)
        self->key_columns[self->key_count++] = plan->window_end - 1;
    for (int i = 0; i < aggregate_plain_key_count(plan); i++)
        if (plan->emit != EMIT_ON_WINDOW || i != plan->window_end)
            self->key_columns[self->key_count++] = i;
}

bool aggregate_lay_out(Aggregate *self, Error *err)
{
    const PlanNode *node = self->base.node;
    const AggregatePlan *plan = self->plan = &node->aggregate;
    self->append_only = node->input->append_only;
    order_keys(self);
    for (int i = 0; i < plan->call_count; i++)
        add_call(self, plan->calls[i], plan->key_count + i);
    /* A key that has variants is shown as their MIN, so that arrival does not decide. */
    for (int i = 0; i < plan->key_count; i++)
        if (aggregate_type_has_variants(node->columns[i].type) &&
            !aggregate_add_extreme(self, "min", i, i, err))
            return false;
    self->fixed_size = sizeof(GroupHeader);
    place_fixed_parts(self, true);
    size_t plain_size = self->fixed_size;
    place_fixed_parts(self, false);
    place_values(self, plain_size);
    return true;
}
