/* Top-N and de-duplication: from a filter on a rank, from LIMIT, and from DISTINCT ON. */
#include "sql/over/layout.h"
#include "sql/over/over.h"
#include "sql/relational/logic.h"

#include <inttypes.h>

/* Up to this many rows, copying a partition's whole entry costs less than a tree does. */
#define MAX_COMPACT_ROWS 64
#define NOT_KNOWN (-1)

static int64_t known_count(const Expr *count, int64_t if_absent)
{
    if (count == NULL || (count->kind == EXPR_CONSTANT && count->value.is_null))
        return if_absent;
    return count->kind == EXPR_CONSTANT && count->value.i64 >= 0 ? count->value.i64 : NOT_KNOWN;
}

static bool can_be_compact(const RankPlan *plan, const Node *input)
{
    int64_t limit = known_count(plan->limit, NOT_KNOWN), offset = known_count(plan->offset, 0);
    return input->plan.append_only && plan->kind == OVER_ROW_NUMBER && limit != NOT_KNOWN &&
           offset != NOT_KNOWN && (plan->ordering.by_arrival || limit <= MAX_COMPACT_ROWS - offset);
}

static void describe(Planner *planner, Node *node)
{
    static const char *const kinds[] = {
        [OVER_ROW_NUMBER] = "", [OVER_RANK] = " by rank", [OVER_DENSE_RANK] = " by dense_rank"};
    const RankPlan *plan = node->plan.rank;
    PlanShape *shape = &node->plan.shape;
    int64_t limit = known_count(plan->limit, NOT_KNOWN), offset = known_count(plan->offset, 0);
    shape->summary =
        arena_printf(planner->arena, "Top%s%s%s%s",
                     limit == NOT_KNOWN ? "" : arena_printf(planner->arena, " %" PRId64, limit),
                     offset <= 0 ? "" : arena_printf(planner->arena, " after %" PRId64, offset),
                     kinds[plan->kind], ordering_describe(planner, &plan->ordering, node));
    Pace pace = plan->ordering.pace;
    shape->bound = !node->plan.input->append_only ? "every row"
                   : pace == PACE_ON_WINDOW       ? "the first rows of open windows"
                   : pace >= PACE_ON_TIME         ? "a count for each partition"
                                                  : "the first rows of each partition";
    shape->meaning =
        meaning_add(shape->meaning, plan->kind * 4 + plan->gives_rank * 2U + plan->is_compact);
    const Expr *counts[] = {plan->limit, plan->offset};
    for (size_t i = 0; i < LENGTH_OF(counts); i++)
        shape->meaning =
            meaning_add(shape->meaning, counts[i] == NULL ? 0 : expr_meaning(counts[i], NULL));
}

static Node *make_rank(Planner *planner, Node *node, RankPlan plan)
{
    const Ordering *ordering = &plan.ordering;
    node->plan.kind = PLAN_RANK;
    node->plan.rank = arena_copy(planner->arena, &plan, sizeof plan);
    ordering_apply(ordering, node);
    describe(planner, node);
    /* Once it has forgotten a partition, it gives the same ranks again, and retracts nothing. */
    bool repeats_ranks = ordering->ttl_us > 0 && node->plan.append_only;
    if (plan.kind != OVER_ROW_NUMBER || repeats_ranks)
        return node;
    if (known_count(plan.limit, NOT_KNOWN) == 1)
        ordering_set_key(planner, ordering, node, -1);
    else if (plan.gives_rank)
        ordering_set_key(planner, ordering, node, node->plan.column_count - 1);
    return node;
}

typedef struct Ranks {
    int64_t lowest, highest;
} Ranks;

static void narrow_ranks(Ranks *ranks, const Expr *conjunct, int column)
{
    if (conjunct->kind != EXPR_CALL || conjunct->function == NULL || conjunct->arg_count != 2)
        return;
    const char *name = conjunct->function->name;
    bool reversed = expr_source_column(conjunct->args[1]) == column;
    const Expr *bound = conjunct->args[!reversed];
    if (expr_source_column(conjunct->args[reversed]) != column || bound->kind != EXPR_CONSTANT ||
        !type_is_integer(bound->type.id) || bound->value.is_null || bound->value.i64 < 0 ||
        bound->value.i64 == INT64_MAX)
        return;
    bool equals = strcmp(name, "=") == 0, strict = strchr(name, '=') == NULL;
    bool less = strcmp(name, "<") == 0 || strcmp(name, "<=") == 0;
    bool greater = strcmp(name, ">") == 0 || strcmp(name, ">=") == 0;
    if (equals || (reversed ? greater : less))
        ranks->highest = MIN(ranks->highest, bound->value.i64 - strict);
    if (equals || (reversed ? less : greater))
        ranks->lowest = MAX(ranks->lowest, bound->value.i64 + strict);
}

Node *over_absorb_filter(Planner *planner, Node *node, const Exprs *conjuncts)
{
    const OverPlan *over = node->plan.over;
    if (over->call_count != 1 || over->calls[0].kind > OVER_DENSE_RANK)
        return NULL;
    Ranks ranks = {1, INT64_MAX};
    for (size_t i = 0; i < conjuncts->count; i++)
        narrow_ranks(&ranks, conjuncts->items[i], node->plan.column_count - 1);
    if (ranks.highest == INT64_MAX || ranks.highest < ranks.lowest)
        return NULL;
    RankPlan plan = {over->ordering, over->calls[0].kind,
                     logic_bigint(planner, ranks.highest - ranks.lowest + 1),
                     logic_bigint(planner, ranks.lowest - 1), true};
    plan.is_compact = can_be_compact(&plan, node_input(node));
    if (!plan.is_compact && plan.ordering.pace >= PACE_ON_TIME)
        return NULL; /* As it is, it keeps no row that it has given. */
    return make_rank(planner, arena_copy(planner->arena, node, sizeof *node), plan);
}

static Node *add_rank(Planner *planner, Node *input, const int *partition, int partition_count,
                      const SortKey *keys, int key_count, RankPlan plan)
{
    if (plan.limit == NULL && plan.offset == NULL)
        return input;
    const Expr **exprs = ARENA_ARRAY(planner->arena, const Expr *, partition_count + key_count);
    SortKey *places = ARENA_ARRAY(planner->arena, SortKey, key_count);
    for (int i = 0; i < partition_count; i++)
        exprs[i] = node_column(planner, input, partition[i]);
    int place_count = 0;
    for (int i = 0; i < key_count; i++) {
        bool varies = true; /* DISTINCT ON sorts by its partition first. */
        for (int j = 0; j < partition_count; j++)
            varies &= partition[j] != keys[i].column;
        exprs[partition_count + i] = node_column(planner, input, keys[i].column);
        places[place_count] =
            (SortKey){partition_count + i, keys[i].descending, keys[i].nulls_first};
        place_count += varies;
    }
    Layout layout = layout_start(planner, input, exprs, partition_count, places, place_count);
    plan.ordering = layout.ordering;
    plan.is_compact = can_be_compact(&plan, input);
    if (!plan.is_compact && plan.ordering.pace >= PACE_ON_TIME)
        plan.ordering.pace = PACE_CHANGES;
    Node *node = make_rank(planner, layout_node(&layout, PLAN_RANK, NULL, 0), plan);
    return layout_restore(&layout, node);
}

Node *rank_limit(Planner *planner, Node *input, const SortKey *keys, int key_count,
                 const Expr *limit, const Expr *offset)
{
    return add_rank(planner, input, NULL, 0, keys, key_count,
                    (RankPlan){.limit = limit, .offset = offset});
}

Node *rank_first(Planner *planner, Node *input, const int *partition, int partition_count,
                 const SortKey *keys, int key_count, int64_t limit, int64_t offset)
{
    return add_rank(planner, input, partition, partition_count, keys, key_count,
                    (RankPlan){.limit = limit < 0 ? NULL : logic_bigint(planner, limit),
                               .offset = offset == 0 ? NULL : logic_bigint(planner, offset)});
}
