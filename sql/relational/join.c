/* One join: what goes into its sides, its keys and timing, and the properties of its result. */
#include "sql/relational/join.h"

#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/relational/remote_table.h"
#include "sql/time/time.h"
#include "types/nested.h"

typedef struct JoinKey {
    const Expr *operands[2]; /* Each over its own side. */
    bool nulls_match;
    const Expr *conjunct;
} JoinKey;

typedef List(JoinKey) JoinKeys;

typedef struct Draft {
    Planner *planner;
    Joining joining;
    JoinPlan plan;
    Node *inputs[2]; /* They begin with the sides' columns. */
    JoinKeys keys;
    Exprs rest;           /* The conjuncts that are left for the condition. */
    const Expr *times[2]; /* Each over its own input. */
    bool bounded;         /* It has bounds on time, whether or not they limit its state. */
} Draft;

static int width_of(const Joining *joining, int side)
{
    return joining->sides[side]->plan.column_count;
}

static bool gives_right(JoinKind kind)
{
    return kind == JOIN_INNER || kind == JOIN_LEFT || kind == JOIN_FULL;
}

static bool drops_unmatched(JoinKind kind)
{
    return kind == JOIN_INNER || kind == JOIN_SEMI;
}

/* Lets `a.x = 5` filter the other side too, given `a.x = b.y`. */
static void add_implied(Planner *planner, const Joining *joining, const Expr *fact, Exprs *implied)
{
    if (!logic_is_call(fact, "=") || expr_facts(fact->args[1])->last_column >= 0 ||
        !logic_cannot_fail(fact))
        return;
    const Expr *known = logic_unlabel(fact->args[0]), *ends[2];
    int width = width_of(joining, 0);
    for (size_t i = 0; i < joining->conjuncts.count && known->kind == EXPR_COLUMN; i++) {
        bool nulls_match,
            links = logic_is_equality(joining->conjuncts.items[i], ends, &nulls_match);
        for (int end = 0; end < 2 && links; end++) {
            const Expr *other = logic_unlabel(ends[1 - end]);
            if (logic_unlabel(ends[end]) != known || other->kind != EXPR_COLUMN ||
                (other->index < width) == (known->index < width))
                continue;
            const Expr *args[] = {logic_relabel(planner, other, fact->args[0]->type),
                                  fact->args[1]};
            list_push_in(
                planner->arena, implied,
                expr_with_args(planner, fact, arena_copy(planner->arena, args, sizeof args)));
        }
    }
}

/* Turns the conjuncts that read just one side into its filter, where that means the same. */
static void filter_sides(Planner *planner, Joining *joining)
{
    enum {
        MAX_IMPLYING = 64
    };
    int width = width_of(joining, 0);
    Exprs all = {0}, filters[2] = {0}, kept = {0};
    for (size_t i = 0; i < joining->conjuncts.count; i++) {
        list_push_in(planner->arena, &all, joining->conjuncts.items[i]);
        if (drops_unmatched(joining->kind) && i < MAX_IMPLYING)
            add_implied(planner, joining, joining->conjuncts.items[i], &all);
    }
    for (size_t i = 0; i < all.count; i++) {
        const Expr *conjunct = all.items[i];
        bool movable = expr_facts(conjunct)->volatility == 0 && joining->kind != JOIN_FULL;
        if (movable && drops_unmatched(joining->kind) && expr_facts(conjunct)->last_column < width)
            list_push_in(planner->arena, &filters[0], conjunct);
        else if (movable && !logic_reads(conjunct, 0, width))
            list_push_in(planner->arena, &filters[1], logic_shift(planner, conjunct, -width));
        else
            list_push_in(planner->arena, &kept, conjunct);
    }
    joining->conjuncts = kept;
    for (int side = 0; side < 2; side++)
        joining->sides[side] = node_filter_all(planner, joining->sides[side], &filters[side]);
}

static bool read_key(Planner *planner, int width, const Expr *conjunct, JoinKey *key)
{
    const Expr *operands[2];
    if (!logic_is_equality(conjunct, operands, &key->nulls_match))
        return false;
    int left = expr_facts(operands[0])->last_column >= width;
    if (expr_facts(operands[left])->last_column >= width ||
        expr_facts(operands[1 - left])->last_column < width ||
        logic_reads(operands[1 - left], 0, width))
        return false;
    key->operands[0] = logic_unlabel(operands[left]);
    key->operands[1] = logic_shift(planner, logic_unlabel(operands[1 - left]), -width);
    key->conjunct = conjunct;
    return true;
}

static void find_keys(Draft *draft, const Exprs *conjuncts)
{
    Planner *planner = draft->planner;
    for (size_t i = 0; i < conjuncts->count; i++) {
        JoinKey key;
        if (read_key(planner, width_of(&draft->joining, 0), conjuncts->items[i], &key))
            list_push_in(planner->arena, &draft->keys, key);
        else
            list_push_in(planner->arena, &draft->rest, conjuncts->items[i]);
    }
}

static bool try_interval(Draft *draft)
{
    Planner *planner = draft->planner;
    const Joining *joining = &draft->joining;
    TimeBounds bounds;
    draft->bounded = join_find_time_bounds(planner, joining, &bounds);
    bool wanted = joining->within || planner->target != TARGET_VIEW ||
                  planner->outermost->emit == EMIT_CLAUSE_FINAL;
    if (!draft->bounded || !planner->continuous || !wanted)
        return false;
    for (int side = 0; side < 2; side++)
        if (!join_side_is_stream(planner, joining->sides[side]) ||
            !joining->sides[side]->watermarked)
            return false;
    for (int side = 0; side < 2; side++)
        draft->times[side] = event_time_of(
            planner, node_column(planner, joining->sides[side], bounds.columns[side]));
    draft->plan.timing = JOIN_INTERVAL;
    draft->plan.lower_us = bounds.lower_us;
    draft->plan.upper_us = bounds.upper_us;
    find_keys(draft, &bounds.rest);
    return true;
}

/* Leaves just one key for each column of the changelog's, if there is one. */
static bool match_changelog_key(Draft *draft, const Versions *versions)
{
    Planner *planner = draft->planner;
    JoinKeys keys = {0};
    bool *chosen = ARENA_ARRAY(planner->arena, bool, draft->keys.count);
    for (int i = 0; i < versions->key_count; i++) {
        const Expr *column = node_column(planner, versions->node, versions->key[i]);
        size_t found = 0;
        while (found < draft->keys.count && draft->keys.items[found].operands[1] != column)
            found++;
        if (found == draft->keys.count)
            return false;
        chosen[found] = true;
        list_push_in(planner->arena, &keys, draft->keys.items[found]);
    }
    for (size_t i = 0; i < draft->keys.count; i++)
        if (!chosen[i])
            list_push_in(planner->arena, &draft->rest, draft->keys.items[i].conjunct);
    draft->keys = keys;
    return true;
}

static void try_temporal(Draft *draft)
{
    Planner *planner = draft->planner;
    const Joining *joining = &draft->joining;
    const Node *left = joining->sides[0];
    Versions versions;
    /* In a snapshot, the current versions are just the changelog's rows. */
    if (joining->kind == JOIN_FULL || joining->within || !join_side_is_stream(planner, left) ||
        !join_find_versions(planner, joining->sides[1], &versions) ||
        (!planner->continuous && !versions.timed) || !match_changelog_key(draft, &versions))
        return;
    int own = width_of(joining, 1);
    draft->plan.timing = JOIN_TEMPORAL;
    draft->inputs[1] = versions.node;
    draft->times[0] = node_column(planner, left, node_find_role(left, ROLE_STAMP));
    draft->times[1] = versions.timed ? node_column(planner, versions.node, own) : NULL;
    if (versions.node->plan.column_count == own + 1)
        return;
    const Expr *wanted = expr_column(planner, width_of(joining, 0) + own + 1, (Type){TYPE_BOOLEAN});
    const Expr *rest = logic_all(planner, &draft->rest);
    draft->rest = (Exprs){0};
    list_push_in(planner->arena, &draft->rest, logic_combine(planner, EXPR_AND, wanted, rest));
}

static bool can_look_up_by(const Draft *draft, const JoinKey *key)
{
    const PlanNode *side = &draft->joining.sides[1]->plan;
    int column = remote_side_source(side, expr_source_column(key->operands[1]));
    return column >= 0 && !key->nulls_match &&
           !type_holds_json(remote_side_scan(side)->columns[column].type.id);
}

/* A step that has to wait for the table is undone, which a reader of views cannot afford. */
static void try_lookup(Draft *draft)
{
    Planner *planner = draft->planner;
    const Joining *joining = &draft->joining;
    const Node *left = joining->sides[0];
    if (joining->kind > JOIN_LEFT || !left->plan.append_only || left->reads_view ||
        planner->recursion_depth > 0 || remote_side_scan(&joining->sides[1]->plan) == NULL)
        return;
    JoinKeys keys = {0};
    list_each (key, &draft->keys)
        if (can_look_up_by(draft, key))
            list_push_in(planner->arena, &keys, *key);
    if (keys.count == 0)
        return;
    list_each (key, &draft->keys)
        if (!can_look_up_by(draft, key))
            list_push_in(planner->arena, &draft->rest, key->conjunct);
    draft->keys = keys;
    draft->plan.timing = JOIN_LOOKUP;
}

static void apply_ttls(Draft *draft)
{
    Planner *planner = draft->planner;
    bool forgets_silently = draft->plan.kind == JOIN_INNER && draft->inputs[0]->plan.append_only &&
                            draft->inputs[1]->plan.append_only;
    for (int side = 0; side < 2; side++) {
        Node *input = draft->inputs[side];
        int64_t ttl_us =
            input->ttl_us > 0 || input->constant ? input->ttl_us : planner->state_ttl_us;
        if (forgets_silently)
            draft->plan.ttl_us[side] = ttl_us;
        else if (ttl_us > 0)
            draft->inputs[side] = time_expire(planner, input, ttl_us);
    }
}

/* Puts the side's keys first, and adds to `pair` where each of its columns went. */
static Node *arrange_side(Draft *draft, int side, int offset, Exprs *pair)
{
    Planner *planner = draft->planner;
    const Node *input = draft->inputs[side];
    const Column *columns = input->plan.columns;
    Outputs outputs = {0};
    for (size_t i = 0; i < draft->keys.count; i++) {
        const Expr *key = draft->keys.items[i].operands[side];
        outputs_add(planner, &outputs, key,
                    key->kind == EXPR_COLUMN ? columns[key->index].name
                                             : arena_printf(planner->arena, "key%zu", i + 1));
    }
    const Outputs keys = outputs;
    for (int i = 0; i < input->plan.column_count; i++) {
        const Expr *column = node_column(planner, input, i);
        int place = outputs_find(&keys, column);
        list_push_in(
            planner->arena, pair,
            expr_column(planner, offset + (place >= 0 ? place : (int)outputs.count), column->type));
        if (place < 0)
            outputs_add(planner, &outputs, column, columns[i].name);
    }
    const Expr *time = draft->times[side];
    draft->plan.time_columns[side] =
        time != NULL ? outputs_include(planner, &outputs, time, "event_time") : -1;
    return node_project(planner, input, &outputs);
}

/* An inner join gives its left key for its right, so that a result which has either is keyed. */
static int output_source(const PlanNode *node, int column)
{
    int key = column - node->input->column_count;
    if (node->join.kind != JOIN_INNER || key < 0 || key >= node->join.key_count)
        return column;
    Type type = node->input->columns[key].type;
    return type_equals(type, node->right->columns[key].type) && !aggregate_type_has_variants(type)
               ? key
               : column;
}

static void set_outputs(const Draft *draft, Node *node, const Exprs *pair)
{
    Planner *planner = draft->planner;
    const Joining *joining = &draft->joining;
    int width = width_of(joining, 0);
    int count = width + (gives_right(joining->kind) ? width_of(joining, 1) : 0);
    Column *columns = ARENA_ARRAY(planner->arena, Column, count + 1);
    int *sources = ARENA_ARRAY(planner->arena, int, count + 1);
    for (int i = 0; i < count; i++) {
        const Column *column = i < width ? &joining->sides[0]->plan.columns[i]
                                         : &joining->sides[1]->plan.columns[i - width];
        columns[i] = *column;
        columns[i].not_null = false;
        sources[i] = output_source(&node->plan, list_at(pair, i)->index);
    }
    columns[count] = (Column){"matched", {TYPE_BOOLEAN}};
    sources[count] = node->plan.input->column_count;
    node_set_columns(planner, node, columns, count + (joining->kind == JOIN_MARK));
    node->plan.join.columns = sources;
}

static Node *make_node(Draft *draft)
{
    Planner *planner = draft->planner;
    Exprs pair = {0};
    Node *left = arrange_side(draft, 0, 0, &pair);
    Node *right = arrange_side(draft, 1, left->plan.column_count, &pair);
    bool *nulls_match = ARENA_ARRAY(planner->arena, bool, draft->keys.count);
    for (size_t i = 0; i < draft->keys.count; i++)
        if ((nulls_match[i] = draft->keys.items[i].nulls_match))
            draft->plan.nulls_match = nulls_match;
    draft->plan.key_count = (int)draft->keys.count;
    if (draft->rest.count > 0)
        draft->plan.condition =
            expr_replace_columns(planner, logic_all(planner, &draft->rest), pair.items);

    Node *node = node_over(planner, PLAN_JOIN, left);
    node->plan.right = &right->plan;
    node->plan.join = draft->plan;
    set_outputs(draft, node, &pair);
    bool timed = draft->plan.timing != JOIN_ORDINARY, only_adds = drops_unmatched(draft->plan.kind);
    node->plan.append_only = draft->plan.emit == EMIT_AT_END || timed ||
                             (only_adds && left->plan.append_only && right->plan.append_only);
    node->revises |= !timed && !draft->bounded && !only_adds;
    node->revises |= !timed && right->revises;
    node->reads_view |= right->reads_view;
    node->constant &= right->constant;
    node->ttl_us = 0;
    node->height = MAX(node->height, right->height + 1);
    return node;
}

/* An inner join with its sides the other way round, and its columns as they were. */
static Node *join_swapped(Planner *planner, Joining joining)
{
    int first = width_of(&joining, 0), second = width_of(&joining, 1);
    Outputs outputs = {0};
    const Expr **places = ARENA_ARRAY(planner->arena, const Expr *, first + second);
    for (int i = 0; i < first + second; i++) {
        const Column *column = i < first ? &joining.sides[0]->plan.columns[i]
                                         : &joining.sides[1]->plan.columns[i - first];
        places[i] = expr_column(planner, i < first ? second + i : i - first, column->type);
        outputs_add(planner, &outputs, places[i], column->name);
    }
    Joining swapped = {JOIN_INNER, joining.origin, {joining.sides[1], joining.sides[0]}};
    list_each (conjunct, &joining.conjuncts)
        list_push_in(planner->arena, &swapped.conjuncts,
                     expr_replace_columns(planner, *conjunct, places));
    Node *node = node_project(planner, join_pair(planner, swapped), &outputs);
    node->joining = arena_copy(planner->arena, &joining, sizeof joining);
    return node;
}

Node *join_pair(Planner *planner, Joining joining)
{
    if (joining.kind == JOIN_INNER && remote_side_scan(&joining.sides[0]->plan) != NULL &&
        remote_side_scan(&joining.sides[1]->plan) == NULL)
        return join_swapped(planner, joining);
    filter_sides(planner, &joining);
    join_stamp_windows(planner, &joining);
    bool changes = planner->continuous || !joining.sides[0]->plan.append_only ||
                   !joining.sides[1]->plan.append_only;
    Draft draft = {planner,
                   joining,
                   {joining.kind, .emit = changes ? EMIT_CHANGES : EMIT_AT_END},
                   {joining.sides[0], joining.sides[1]}};
    if (joining.origin != JOIN_OF_FROM || !try_interval(&draft))
        find_keys(&draft, &joining.conjuncts);
    if (joining.origin == JOIN_OF_FROM && draft.plan.timing == JOIN_ORDINARY)
        try_temporal(&draft);
    if (joining.origin == JOIN_OF_FROM && draft.plan.timing == JOIN_ORDINARY)
        try_lookup(&draft);
    if (planner->continuous && joining.origin != JOIN_OF_PLANNER &&
        draft.plan.timing == JOIN_ORDINARY)
        apply_ttls(&draft);
    Node *node = join_describe(planner, &joining, make_node(&draft), draft.bounded);
    node->joining = arena_copy(planner->arena, &joining, sizeof joining);
    return node;
}

Node *node_join(Planner *planner, JoinKind kind, Node *left, Node *right, const Expr *condition)
{
    Joining joining = {kind, JOIN_OF_PLANNER, {left, right}};
    logic_add_conjuncts(planner, &joining.conjuncts, condition);
    return join_pair(planner, joining);
}

/* A filter that drops the rows which an outer join pads makes the padding pointless. */
static JoinKind tighten(const Joining *joining, const Exprs *conjuncts)
{
    int width = width_of(joining, 0);
    bool needs[2] = {joining->kind == JOIN_LEFT, false};
    for (size_t i = 0; i < conjuncts->count; i++) {
        needs[0] |= logic_rejects_nulls(conjuncts->items[i], 0, width);
        needs[1] |= logic_rejects_nulls(conjuncts->items[i], width, INT32_MAX);
    }
    if (!needs[0] || (joining->kind != JOIN_LEFT && joining->kind != JOIN_FULL))
        return joining->kind;
    return needs[1] ? JOIN_INNER : JOIN_LEFT;
}

Node *join_filter(Planner *planner, Node *node, const Exprs *conjuncts, Exprs *above)
{
    Joining joining = *node->joining;
    /* The result's stamp may be made from both sides'. */
    int stamp = node_find_role(node, ROLE_STAMP);
    Exprs movable = {0}, left = {0};
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *conjunct = conjuncts->items[i];
        bool stays = expr_facts(conjunct)->volatility != 0 ||
                     (stamp >= 0 && logic_reads(conjunct, stamp, stamp + 1));
        list_push_in(planner->arena, stays ? above : &movable, conjunct);
    }
    joining.kind = tighten(&joining, &movable);
    joining.conjuncts.capacity = joining.conjuncts.count;
    for (size_t i = 0; i < movable.count; i++) {
        bool reads_left_alone = expr_facts(movable.items[i])->last_column < width_of(&joining, 0);
        Exprs *list = joining.kind == JOIN_INNER                      ? &joining.conjuncts
                      : joining.kind != JOIN_FULL && reads_left_alone ? &left
                                                                      : above;
        list_push_in(planner->arena, list, movable.items[i]);
    }
    if (above->count == conjuncts->count && joining.kind == node->joining->kind)
        return node;
    joining.sides[0] = node_filter_all(planner, joining.sides[0], &left);
    return join_build(planner, joining);
}
