#include "sql/relational/correlation.h"

#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/relational/logic.h"

Subqueries *correlation_state(Planner *planner)
{
    if (planner->subqueries == NULL)
        planner->subqueries = ARENA_NEW(planner->arena, Subqueries);
    return planner->subqueries;
}

Frame *correlation_enter(const Binder *outer)
{
    Subqueries *state = correlation_state(outer->planner);
    Frame *frame = ARENA_NEW(outer->planner->arena, Frame);
    *frame = (Frame){state->frame, *outer, outer->planner->depth};
    return state->frame = frame;
}

void correlation_leave(Planner *planner)
{
    planner->subqueries->frame = planner->subqueries->frame->parent;
}

void correlation_hide_neighbours(Planner *planner, bool hidden)
{
    for (Frame *frame = correlation_state(planner)->frame;
         frame != NULL && frame->depth == planner->depth; frame = frame->parent)
        frame->is_hidden = hidden;
}

static OuterValue *value_of(const Planner *planner, int id)
{
    return &planner->subqueries->values.items[id];
}

static const Expr *outer_expr(const Planner *planner, int id)
{
    const OuterValue *value = value_of(planner, id);
    return value->frame->values.items[value->place];
}

static int add_value(Planner *planner, Frame *frame, const Expr *expr, bool only_matched)
{
    for (size_t i = 0; i < frame->ids.count; i++)
        if (frame->values.items[i] == expr &&
            value_of(planner, frame->ids.items[i])->only_matched == only_matched)
            return frame->ids.items[i];
    Subqueries *state = planner->subqueries;
    int id = (int)state->values.count;
    list_push_in(planner->arena, &state->values,
                 ((OuterValue){frame, (int)frame->ids.count, only_matched}));
    list_push_in(planner->arena, &frame->ids, id);
    list_push_in(planner->arena, &frame->values, expr);
    return id;
}

const Expr *correlation_reference(Planner *planner, int id)
{
    return logic_placeholder(planner, EXPR_OUTER_COLUMN, outer_expr(planner, id)->type, id,
                             &(Exprs){0});
}

bool correlation_sees(Planner *planner, const Ast *reference)
{
    for (const Frame *frame = correlation_state(planner)->frame; frame != NULL;
         frame = frame->parent)
        if (!frame->is_hidden && frame->outer.scope != NULL &&
            scope_claims(frame->outer.scope, reference))
            return true;
    return false;
}

const Expr *correlation_bind(Planner *planner, const Ast *ast)
{
    Subqueries *state = planner->subqueries;
    Frame *frame = state->frame;
    Binder outer = frame->outer;
    Scope nameless = {.takes_subqueries = true};
    if (frame->is_hidden)
        outer.scope = &nameless;
    state->frame = frame->parent;
    const Expr *expr = bind_expression(&outer, ast);
    state->frame = frame;
    return expr == NULL ? NULL
                        : correlation_reference(planner, add_value(planner, frame, expr, false));
}

static void include_id(Planner *planner, OuterIds *ids, int id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return;
    list_push_in(planner->arena, ids, id);
}

void correlation_add_ids(Planner *planner, const Node *node, OuterIds *ids)
{
    for (int i = 0; i < node->plan.column_count; i++)
        if (node->roles[i] >= ROLE_OUTER)
            include_id(planner, ids, (int)(node->roles[i] - ROLE_OUTER));
}

OuterIds correlation_ids(Planner *planner, const Node *node)
{
    OuterIds ids = {0};
    correlation_add_ids(planner, node, &ids);
    return ids;
}

void correlation_add_read(Planner *planner, const Expr *expr, OuterIds *ids)
{
    if (expr->kind == EXPR_OUTER_COLUMN)
        include_id(planner, ids, expr->index);
    for (int i = 0; i < expr->arg_count; i++)
        correlation_add_read(planner, expr->args[i], ids);
}

/* NULL if it has none. A column of the select list may be a relabelled copy, so the last is best.
 */
const Expr *correlation_column(Planner *planner, const Node *node, int id)
{
    for (int i = node->plan.column_count - 1; i >= 0; i--)
        if (node->roles[i] == (Role)(ROLE_OUTER + id))
            return logic_relabel(planner, node_column(planner, node, i),
                                 outer_expr(planner, id)->type);
    return NULL;
}

void correlation_carry(Planner *planner, const Node *node, const OuterIds *ids, Outputs *outputs)
{
    for (size_t i = 0; i < ids->count; i++) {
        const Expr *column = correlation_column(planner, node, ids->items[i]);
        outputs_add(planner, outputs, column, node->plan.columns[expr_source_column(column)].name);
    }
}

/* 1.0 and 1.00 would fall together in a domain, unless what tells them apart is there too. */
static void add_exact_forms(Planner *planner, OuterIds *ids)
{
    for (size_t i = 0, count = ids->count; i < count; i++) {
        const Expr *expr = outer_expr(planner, ids->items[i]);
        if (value_of(planner, ids->items[i])->only_matched ||
            !aggregate_type_has_variants(expr->type))
            continue;
        expr = type_is_nested(expr->type.id)
                   ? logic_relabel(planner, expr, (Type){TYPE_VARBINARY})
                   : coerce(planner, expr, (Type){TYPE_VARCHAR}, CAST_EXPLICIT, 0);
        include_id(planner, ids, add_value(planner, planner->subqueries->frame, expr, true));
    }
}

Node *correlation_domain(Planner *planner, const OuterIds *ids)
{
    Column *columns = ARENA_ARRAY(planner->arena, Column, ids->count);
    for (size_t i = 0; i < ids->count; i++) {
        columns[i] = (Column){arena_printf(planner->arena, "outer%d", ids->items[i] + 1),
                              outer_expr(planner, ids->items[i])->type};
        value_of(planner, ids->items[i])->may_be_null = true;
    }
    Node *source = node_source(planner, PLAN_VALUES, columns, (int)ids->count);
    source->plan.append_only = !planner->continuous && planner->recursion_depth == 0;
    source->constant = false;
    source->shared = true;
    /* A value must stay for as long as any outer row has it. */
    int64_t ttl_us = planner->state_ttl_us;
    planner->state_ttl_us = 0;
    int first_call;
    Node *node = node_aggregate(planner, source, node_outputs(planner, source, (int)ids->count),
                                &(Aggregations){0}, &first_call, 0);
    planner->state_ttl_us = ttl_us;
    node->shared = true;
    for (size_t i = 0; i < ids->count; i++)
        node->roles[i] = (Role)(ROLE_OUTER + ids->items[i]);
    list_push_in(planner->arena, &planner->subqueries->frame->domains,
                 ((Domain){*ids, node, source}));
    return node;
}

const Expr *correlation_link(Planner *planner, const Node *left, const Node *right)
{
    OuterIds ids = correlation_ids(planner, left);
    Exprs conjuncts = {0};
    for (size_t i = 0; i < ids.count; i++) {
        const Expr *other = correlation_column(planner, right, ids.items[i]);
        if (other != NULL)
            list_push_in(planner->arena, &conjuncts,
                         logic_same(planner, correlation_column(planner, left, ids.items[i]),
                                    logic_shift(planner, other, left->plan.column_count)));
    }
    return logic_all(planner, &conjuncts);
}

Node *correlation_acquire(Planner *planner, Node *node, const OuterIds *ids)
{
    OuterIds all = correlation_ids(planner, node);
    size_t own_count = all.count;
    for (size_t i = 0; i < ids->count; i++)
        include_id(planner, &all, ids->items[i]);
    if (all.count == own_count)
        return node;
    add_exact_forms(planner, &all);
    Node *rows = correlation_domain(planner, &all);
    if (!node_is_unit(node))
        rows = node_join(planner, JOIN_INNER, node, rows, correlation_link(planner, node, rows));
    rows = node_relabel(planner, rows);
    rows->visible_count = node->visible_count;
    return rows;
}

/* With a NULL node, gives the expression as the outer query would write it. */
const Expr *correlation_resolve(Planner *planner, const Node *node, const Expr *expr)
{
    OuterIds ids = {0};
    correlation_add_read(planner, expr, &ids);
    Exprs from = {0}, to = {0};
    for (size_t i = 0; i < ids.count; i++) {
        list_push_in(planner->arena, &from, correlation_reference(planner, ids.items[i]));
        list_push_in(planner->arena, &to,
                     node != NULL ? correlation_column(planner, node, ids.items[i])
                                  : outer_expr(planner, ids.items[i]));
    }
    return ids.count == 0 ? expr : logic_substitute(planner, expr, &from, &to);
}

/* Whether the conjunct is `inner = outer`, either way round. */
static bool read_equation(const Expr *conjunct, const Expr **inner, const Expr **outer,
                          bool *nulls_match)
{
    const Expr *operands[2];
    if (!logic_is_equality(conjunct, operands, nulls_match) ||
        logic_contains(conjunct, EXPR_SUBQUERY))
        return false;
    bool outer_first = logic_contains(operands[0], EXPR_OUTER_COLUMN);
    *inner = operands[outer_first];
    *outer = operands[!outer_first];
    return !logic_contains(*inner, EXPR_OUTER_COLUMN) && expr_facts(*inner)->last_column >= 0 &&
           logic_contains(*outer, EXPR_OUTER_COLUMN) && expr_facts(*outer)->last_column < 0;
}

static Node *equate(Planner *planner, Node *node, const Expr *inner, const Expr *outer,
                    bool nulls_match)
{
    Type type = {type_is_integer(outer->type.id) ? TYPE_BIGINT : outer->type.id};
    outer = logic_relabel(planner, correlation_resolve(planner, NULL, outer), type);
    int id = add_value(planner, planner->subqueries->frame, outer, true);
    value_of(planner, id)->may_be_null |= nulls_match;
    const Expr *column = correlation_column(planner, node, id);
    if (column != NULL)
        return node_filter(planner, node,
                           nulls_match ? logic_same(planner, inner, column)
                                       : logic_call(planner, "=", inner, column));
    if (!nulls_match)
        node = node_filter(planner, node, logic_not(planner, logic_is_null(planner, inner)));
    Outputs outputs = node_outputs(planner, node, node->plan.column_count);
    outputs_add(planner, &outputs, logic_relabel(planner, inner, type),
                inner->kind == EXPR_COLUMN ? node->plan.columns[inner->index].name : "key");
    node = node_project(planner, node, &outputs);
    node->roles[outputs.count - 1] = (Role)(ROLE_OUTER + id);
    return node;
}

/* Each adds a projection that the next must pass. Any more stay ordinary conditions. */
#define MAX_EQUATIONS 32

Node *correlation_equate(Planner *planner, Node *node, Exprs *conjuncts)
{
    Exprs rest = {0};
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *inner, *outer;
        bool nulls_match;
        if (i - rest.count < MAX_EQUATIONS &&
            read_equation(conjuncts->items[i], &inner, &outer, &nulls_match))
            node = equate(planner, node, inner, outer, nulls_match);
        else
            list_push_in(planner->arena, &rest, conjuncts->items[i]);
    }
    *conjuncts = rest;
    return node;
}

/* The number that a value of an enclosing frame has in this one. */
static int import_id(Planner *planner, Frame *frame, int id)
{
    if (value_of(planner, id)->frame == frame)
        return id;
    const Expr *expr = correlation_reference(planner, import_id(planner, frame->parent, id));
    int imported = add_value(planner, frame, expr, value_of(planner, id)->only_matched);
    value_of(planner, imported)->may_be_null = true;
    return imported;
}

Node *correlation_import(Planner *planner, Node *node)
{
    if (correlation_ids(planner, node).count == 0)
        return node;
    node = node_relabel(planner, node);
    for (int i = 0; i < node->plan.column_count; i++)
        if (node->roles[i] >= ROLE_OUTER)
            node->roles[i] = (Role)(ROLE_OUTER + import_id(planner, planner->subqueries->frame,
                                                           (int)(node->roles[i] - ROLE_OUTER)));
    return node;
}

Node *correlation_supply(Planner *planner, Frame *frame, Node *outer, Exprs *values)
{
    Exprs columns = {0};
    for (size_t i = 0; i < values->count; i++)
        list_push_in(planner->arena, &columns, logic_unlabel(values->items[i]));
    outer = node_extend(planner, outer, &columns, "value");
    for (size_t i = 0; i < values->count; i++)
        values->items[i] = logic_relabel(planner, columns.items[i], values->items[i]->type);
    if (frame->domains.count > 0)
        outer = node_share(planner, outer);
    for (size_t i = 0; i < frame->domains.count; i++) {
        const Domain *domain = &frame->domains.items[i];
        Outputs outputs = {0};
        for (size_t j = 0; j < domain->ids.count; j++)
            outputs_add(planner, &outputs,
                        correlation_supplied(planner, values, domain->ids.items[j]),
                        domain->source->plan.columns[j].name);
        *domain->source = *node_project(planner, outer, &outputs);
        domain->source->shared = true;
    }
    return outer;
}

const Expr *correlation_supplied(const Planner *planner, const Exprs *values, int id)
{
    return values->items[value_of(planner, id)->place];
}

const Expr *correlation_match(Planner *planner, const Exprs *values, const Node *rows, int offset)
{
    OuterIds ids = correlation_ids(planner, rows);
    Exprs conjuncts = {0};
    for (size_t i = 0; i < ids.count; i++) {
        int id = ids.items[i];
        const Expr *outer = correlation_supplied(planner, values, id);
        const Expr *inner = logic_shift(planner, correlation_column(planner, rows, id), offset);
        list_push_in(planner->arena, &conjuncts,
                     value_of(planner, id)->may_be_null ? logic_same(planner, outer, inner)
                                                        : logic_call(planner, "=", outer, inner));
    }
    return logic_all(planner, &conjuncts);
}

Node *correlation_detach(Planner *planner, const Node *rows)
{
    Node *node = node_relabel(planner, rows);
    for (int i = 0; i < node->plan.column_count; i++)
        if (node->roles[i] >= ROLE_OUTER)
            node->roles[i] = ROLE_NONE;
    return node;
}
