/* Names each operator's state by what it holds: its columns in order, each traced back to the
 * source's. Aliases, filters and the shape of the projections in between play no part. Checkpoints
 * store these names, so the hashing must never change. */
#include "sql/node.h"

#include <inttypes.h>

typedef struct Meaning {
    uint64_t rows; /* What they are rows of. */
    const uint64_t *columns;
} Meaning;

static Meaning trace_source(Planner *planner, const PlanNode *node)
{
    bool scans = node->kind != PLAN_VALUES && node->kind != PLAN_SERIES;
    uint64_t rows = scans ? (uint64_t)node->scan.relation->id : 0;
    uint64_t *columns = ARENA_ARRAY(planner->arena, uint64_t, node->column_count);
    for (int i = 0; i < node->column_count; i++) {
        int column = scans ? node->scan.columns[i] : i;
        if (column == SCAN_EVENT_TIME)
            column = node->scan.time_column;
        columns[i] = meaning_add_type(meaning_add(rows, (uint64_t)column), node->columns[i].type);
    }
    return (Meaning){rows, columns};
}

static Meaning trace_projection(Planner *planner, const PlanNode *node, Meaning input)
{
    uint64_t *columns = ARENA_ARRAY(planner->arena, uint64_t, node->column_count);
    for (int i = 0; i < node->column_count; i++)
        columns[i] = expr_meaning(node->projections[i], input.columns);
    return (Meaning){input.rows, columns};
}

static Meaning trace_aggregate(Planner *planner, const PlanNode *node, Meaning input)
{
    const AggregatePlan *aggregate = &node->aggregate;
    uint64_t *columns = ARENA_ARRAY(planner->arena, uint64_t, node->column_count);
    uint64_t rows = meaning_add(input.rows, aggregate->emit);
    for (int i = 0; i < aggregate->key_count; i++) {
        columns[i] = input.columns[i];
        rows = meaning_add(rows, columns[i]);
    }
    for (int i = 0; i < aggregate->call_count; i++) {
        const AggregateCall *call = &aggregate->calls[i];
        uint64_t result = meaning_add(meaning_add_text(rows, call->function->name), call->distinct);
        columns[aggregate->key_count + i] =
            meaning_add(result, call->column < 0 ? 0 : input.columns[call->column]);
    }
    return (Meaning){rows, columns};
}

static Meaning trace_net(Planner *planner, const PlanNode *node, Meaning input)
{
    uint64_t *columns = ARENA_ARRAY(planner->arena, uint64_t, node->column_count);
    memcpy(columns, input.columns, sizeof *columns * (size_t)node->input->column_count);
    return (Meaning){meaning_add(input.rows, node->net_keeps_rows), columns};
}

/* Whatever lies above gets other `rows`, which makes names unique within a plan. */
static Meaning name(Planner *planner, PlanNode *node, const char *kind, Meaning meaning)
{
    meaning.rows = meaning_add_text(meaning.rows, kind);
    uint64_t state = meaning_add(meaning.rows, node->input->append_only);
    for (int i = 0; i < node->column_count; i++)
        state = meaning_add(state, meaning.columns[i]);
    const PlanNode *keyed = node->kind == PLAN_NET ? node->input : node;
    state = meaning_add(state, keyed->keyed);
    for (int i = 0; i < keyed->key_count; i++)
        state = meaning_add(state, (uint64_t)keyed->key_columns[i]);
    node->identity = arena_printf(planner->arena, "%s-%016" PRIx64, kind, state);
    return meaning;
}

static Meaning trace(Planner *planner, Node *subject)
{
    PlanNode *node = &subject->plan;
    if (node->input == NULL)
        return trace_source(planner, node);
    Meaning input = trace(planner, node_input(subject));
    switch (node->kind) {
    case PLAN_PROJECT:
        return trace_projection(planner, node, input);
    case PLAN_UPSERT:
        return name(planner, node, "upsert", input);
    case PLAN_AGGREGATE:
        return name(planner, node, "aggregate", trace_aggregate(planner, node, input));
    case PLAN_SORT:
        return name(planner, node, "sort", input);
    case PLAN_NET:
        return name(planner, node, "net", trace_net(planner, node, input));
    case PLAN_APPEND:
        return name(planner, node, "append", input);
    default:
        return input;
    }
}

void node_name_state(Planner *planner, Node *root)
{
    trace(planner, root);
}
