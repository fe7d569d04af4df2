/* Column pruning. From the root down, each node learns which of its columns any reader needs. Then,
 * from the sources up, each drops the rest, and says where its columns went. A node may keep more
 * than it was asked for, but never out of order, so leading columns that it needs stay in place. */
#include "sql/link/plan.h"
#include "sql/relational/lookup.h"

/* For each column that a node had, a reference to it now; NULL if it is gone. */
typedef const Expr *const *Moves;

typedef struct Pruning {
    Node *node;
    bool *needed;
    bool *used[2]; /* What it needs of each input. */
    int widths[2]; /* Of the inputs, as they were. */
    Node *result;  /* What its readers are to read. */
    Moves moves;
} Pruning;

static void mark_first(bool *marks, int count)
{
    for (int i = 0; i < count; i++)
        marks[i] = true;
}

static void mark_same(bool *marks, const bool *others, int count)
{
    for (int i = 0; i < count; i++)
        marks[i] |= others[i];
}

/* `used` covers a pair. */
static void mark_join(const PlanNode *node, const bool *needed, bool *used)
{
    const JoinPlan *join = &node->join;
    int left_width = node->input->column_count;
    for (int i = 0; i < node->column_count; i++)
        if (needed[i] && (join->kind != JOIN_MARK || join->columns[i] < left_width))
            used[join->columns[i]] = true;
    if (join->condition != NULL)
        expr_mark_columns(join->condition, used);
    for (int side = 0; side < 2; side++) {
        bool *own = side == 0 ? used : used + left_width;
        mark_first(own, join->key_count);
        if (join->timing != JOIN_ORDINARY && join->time_columns[side] >= 0)
            own[join->time_columns[side]] = true;
    }
}

static void mark_aggregate(const AggregatePlan *aggregate, bool *needed, bool *used)
{
    mark_first(needed, aggregate->key_count);
    mark_first(used, aggregate->key_count);
    for (int i = 0; i < aggregate->call_count; i++)
        if (needed[aggregate->key_count + i])
            aggregate_call_mark_columns(&aggregate->calls[i], used);
}

/* `used` covers the input's columns, and then the right's. */
static void mark_inputs(const PlanNode *node, bool *needed, bool *used)
{
    int width = node->input->column_count;
    switch (node->kind) {
    case PLAN_PROJECT:
        for (int i = 0; i < node->column_count; i++)
            if (needed[i])
                expr_mark_columns(node->projections[i], used);
        return;
    case PLAN_AGGREGATE:
        mark_aggregate(&node->aggregate, needed, used);
        return;
    case PLAN_JOIN:
        mark_join(node, needed, used);
        return;
    case PLAN_NET:
    case PLAN_APPEND:
        mark_first(used, width);
        return;
    case PLAN_RECURSION:
        mark_first(used, 2 * width);
        return;
    case PLAN_FILTER:
        expr_mark_columns(node->predicate, used);
        break;
    case PLAN_UNION:
        mark_same(used + width, needed, width);
        break;
    case PLAN_UPSERT:
        for (int i = 0; i < node->key_count; i++)
            used[node->key_columns[i]] = true;
        break;
    case PLAN_SORT:
        for (int i = 0; i < node->sort.key_count; i++)
            used[node->sort.keys[i].column] = true;
        break;
    default:
        mark_first(used, node->shape.own_count);
        if (!node->shape.passes_input)
            return;
    }
    mark_same(used, needed, width);
}

static void find_needs(Planner *planner, Pruning *all, Pruning *self)
{
    const Node *inputs[] = {node_input(self->node), node_right(self->node)};
    if (inputs[0] == NULL)
        return;
    for (int side = 0; side < 2 && inputs[side] != NULL; side++)
        self->widths[side] = inputs[side]->plan.column_count;
    self->used[0] = ARENA_ARRAY(planner->arena, bool, self->widths[0] + self->widths[1]);
    self->used[1] = self->used[0] + self->widths[0];
    mark_inputs(&self->node->plan, self->needed, self->used[0]);
    for (int side = 0; side < 2 && inputs[side] != NULL; side++)
        mark_same(all[inputs[side]->place].needed, self->used[side], self->widths[side]);
}

static Moves keep_columns(Planner *planner, PlanNode *node, const bool *kept)
{
    const Expr **moves = ARENA_ARRAY(planner->arena, const Expr *, node->column_count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, node->column_count);
    int count = 0;
    for (int i = 0; i < node->column_count; i++) {
        if (kept[i]) {
            moves[i] = expr_column(planner, count, node->columns[i].type);
            columns[count++] = node->columns[i];
        }
    }
    node->columns = columns;
    node->column_count = count;

    int *key = ARENA_ARRAY(planner->arena, int, node->key_count);
    for (int i = 0; i < node->key_count && node->keyed; i++) {
        node->keyed = kept[node->key_columns[i]];
        key[i] = node->keyed ? moves[node->key_columns[i]]->index : -1;
    }
    node->key_columns = key;
    node->key_count = node->keyed ? node->key_count : 0;
    return moves;
}

/* Projects away what the input kept that this reader, which may store its rows, does not use. */
static Moves narrow(Planner *planner, const PlanNode **input, Moves moves, const bool *used,
                    int width)
{
    bool *kept = ARENA_ARRAY(planner->arena, bool, (*input)->column_count);
    const Expr **narrowed = ARENA_ARRAY(planner->arena, const Expr *, width);
    Exprs projections = {0};
    for (int i = 0; i < width; i++) {
        if (!used[i])
            continue;
        kept[moves[i]->index] = true;
        narrowed[i] = expr_column(planner, (int)projections.count, moves[i]->type);
        list_push_in(planner->arena, &projections, moves[i]);
    }
    if ((int)projections.count < (*input)->column_count) {
        Node *node = node_over(planner, PLAN_PROJECT, (const Node *)*input);
        node->plan.projections = projections.items;
        keep_columns(planner, &node->plan, kept);
        *input = &node->plan;
    }
    return narrowed;
}

static Moves attach_input(Planner *planner, const Pruning *all, const Pruning *self, int side)
{
    PlanNode *node = &self->node->plan;
    const PlanNode **input = side == 0 ? &node->input : &node->right;
    if (*input == NULL)
        return NULL;
    const Pruning *below = &all[((const Node *)*input)->place];
    *input = &below->result->plan;
    if (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT)
        return below->moves;
    return narrow(planner, input, below->moves, self->used[side], self->widths[side]);
}

static void prune_scan(Planner *planner, ScanPlan *scan, const bool *needed, int width)
{
    List(int) columns = {0};
    for (int i = 0; i < width; i++)
        if (needed[i])
            list_push_in(planner->arena, &columns, scan->columns[i]);
    scan->columns = columns.items;
}

static void prune_projection(Planner *planner, PlanNode *node, const bool *needed, Moves below)
{
    Exprs kept = {0};
    for (int i = 0; i < node->column_count; i++)
        if (needed[i])
            list_push_in(planner->arena, &kept,
                         expr_replace_columns(planner, node->projections[i], below));
    node->projections = kept.items;
}

static void prune_aggregate(Planner *planner, AggregatePlan *aggregate, const bool *needed,
                            Moves below)
{
    List(AggregateCall) calls = {0};
    for (int i = 0; i < aggregate->call_count; i++) {
        if (!needed[aggregate->key_count + i])
            continue;
        list_push_in(planner->arena, &calls, aggregate->calls[i]);
        aggregate_call_move_columns(&calls.items[calls.count - 1], below, planner->arena);
    }
    aggregate->calls = calls.items;
    aggregate->call_count = (int)calls.count;
}

static void prune_sort(Planner *planner, SortPlan *sort, Moves below)
{
    INVARIANT(below != NULL);
    SortKey *keys = ARENA_ARRAY(planner->arena, SortKey, sort->key_count);
    for (int i = 0; i < sort->key_count; i++) {
        keys[i] = sort->keys[i];
        keys[i].column = below[keys[i].column]->index;
    }
    sort->keys = keys;
}

static void prune_join(Planner *planner, const Pruning *self, const Moves below[2])
{
    PlanNode *node = &self->node->plan;
    JoinPlan *join = &node->join;
    INVARIANT(below[0] != NULL && below[1] != NULL);
    const Expr **pair =
        ARENA_ARRAY(planner->arena, const Expr *, self->widths[0] + self->widths[1]);
    int count = 0;
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < self->widths[side]; i++)
            if (below[side][i] != NULL)
                pair[side * self->widths[0] + i] =
                    expr_column(planner, count++, below[side][i]->type);
        if (join->timing != JOIN_ORDINARY && join->time_columns[side] >= 0)
            join->time_columns[side] = below[side][join->time_columns[side]]->index;
    }
    if (join->condition != NULL)
        join->condition = expr_replace_columns(planner, join->condition, pair);
    List(int) columns = {0};
    for (int i = 0; i < node->column_count; i++) {
        bool is_mark = join->kind == JOIN_MARK && join->columns[i] == self->widths[0];
        if (self->needed[i])
            list_push_in(planner->arena, &columns,
                         is_mark ? node->input->column_count : pair[join->columns[i]]->index);
    }
    join->columns = columns.items;
}

static void prune_link(Planner *planner, PlanNode *node, Moves below)
{
    INVARIANT(below != NULL);
    LinkPlan *link = arena_copy(planner->arena, node->link, sizeof *link);
    List(int) owners = {0};
    for (int i = 0; i < node->column_count; i++)
        if (below[i] != NULL)
            list_push_in(planner->arena, &owners, link->owners[i]);
    link->owners = owners.items;
    node->link = link;
}

/* For a node that gives its input's columns, and then any of its own. */
static void keep_passed(const Pruning *self, Moves below)
{
    for (int i = 0; i < self->node->plan.column_count; i++)
        self->needed[i] = i >= self->widths[0] || below[i] != NULL;
}

/* Renumbers what the node reads, and leaves in `needed` the columns that it will give. */
static void renumber(Planner *planner, const Pruning *self, const Moves below[2])
{
    PlanNode *node = &self->node->plan;
    switch (node->kind) {
    case PLAN_SCAN_TOPIC:
    case PLAN_SCAN_VIEW:
    case PLAN_SCAN_SYSTEM:
    case PLAN_SCAN_REMOTE:
        prune_scan(planner, &node->scan, self->needed, node->column_count);
        break;
    case PLAN_FILTER:
        node->predicate = expr_replace_columns(planner, node->predicate, below[0]);
        keep_passed(self, below[0]);
        break;
    case PLAN_PROJECT:
        prune_projection(planner, node, self->needed, below[0]);
        break;
    case PLAN_AGGREGATE:
        prune_aggregate(planner, &node->aggregate, self->needed, below[0]);
        break;
    case PLAN_JOIN:
        prune_join(planner, self, below);
        break;
    case PLAN_LINK:
        prune_link(planner, node, below[0]);
        keep_passed(self, below[0]);
        break;
    case PLAN_SORT:
        prune_sort(planner, &node->sort, below[0]);
        keep_passed(self, below[0]);
        break;
    default:
        if (node->kind == PLAN_UNION || node->kind == PLAN_UPSERT || node->shape.passes_input)
            keep_passed(self, below[0]);
        else
            mark_first(self->needed, node->column_count);
    }
}

static void absorb_projection(Planner *planner, PlanNode *node)
{
    if (node->input->kind != PLAN_PROJECT || ((const Node *)node->input)->reader_count > 1)
        return;
    const Expr **joined = ARENA_ARRAY(planner->arena, const Expr *, node->column_count);
    for (int i = 0; i < node->column_count; i++)
        if ((joined[i] = expr_inline(planner, node->projections[i], node->input->projections)) ==
            NULL)
            return;
    node->projections = joined;
    node->input = node->input->input;
}

/* Whether the input can stand in for the projection, taking its names if it has no other reader. */
static bool only_renames(const PlanNode *node)
{
    const PlanNode *input = node->input;
    if (node->column_count != input->column_count || node->keyed != input->keyed ||
        node->key_count != input->key_count)
        return false;
    for (int i = 0; i < node->key_count; i++)
        if (node->key_columns[i] != input->key_columns[i])
            return false;
    for (int i = 0; i < node->column_count; i++)
        if (node->projections[i]->kind != EXPR_COLUMN || node->projections[i]->index != i)
            return false;
    return true;
}

static void prune(Planner *planner, const Pruning *all, Pruning *self)
{
    Node *node = self->result = self->node;
    const Moves below[] = {attach_input(planner, all, self, 0),
                           attach_input(planner, all, self, 1)};
    renumber(planner, self, below);
    self->moves = keep_columns(planner, &node->plan, self->needed);
    if (node->plan.kind == PLAN_FILTER && node_input(node)->reader_count == 1)
        lookup_choose(planner, &node_input(node)->plan, node->plan.predicate);
    if (node->plan.kind != PLAN_PROJECT)
        return;
    absorb_projection(planner, &node->plan);
    if (!only_renames(&node->plan))
        return;
    self->result = node_input(node);
    if (self->result->reader_count == 1)
        self->result->plan.columns = node->plan.columns;
    self->result->reader_count += node->reader_count - 1;
}

static void note_uses(const PlanNode *node)
{
    if (node->kind == PLAN_FILTER)
        expr_note_use(node->predicate, node);
    if (node->kind == PLAN_JOIN && node->join.condition != NULL)
        expr_note_use(node->join.condition, node);
    for (int i = 0; node->kind == PLAN_PROJECT && i < node->column_count; i++)
        expr_note_use(node->projections[i], node);
}

Node *node_prune(Planner *planner, Node *root)
{
    Nodes nodes = node_list(planner, root);
    Pruning *all = ARENA_ARRAY(planner->arena, Pruning, nodes.count);
    for (size_t i = 0; i < nodes.count; i++)
        all[i] = (Pruning){nodes.items[i],
                           ARENA_ARRAY(planner->arena, bool, nodes.items[i]->plan.column_count)};
    mark_first(all[root->place].needed, root->plan.column_count);
    for (size_t i = nodes.count; i-- > 0;)
        find_needs(planner, all, &all[i]);
    for (size_t i = 0; i < nodes.count; i++)
        prune(planner, all, &all[i]);
    for (size_t i = 0; i < nodes.count; i++)
        note_uses(&nodes.items[i]->plan);
    return all[root->place].result;
}
