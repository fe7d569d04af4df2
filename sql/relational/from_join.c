/* A join in FROM: its sides, its condition, and the names of its result. */
#include "base/clock.h"
#include "sql/coerce.h"
#include "sql/relational/from_parts.h"
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"
#include "sql/relational/query.h"
#include "sql/relational/remote_table.h"
#include "sql/relational/walk.h"
#include "sql/time/nodes.h"
#include "sql/unsupported.h"

#define MAX_JOINED_COLUMNS (4 * MAX_COLUMNS)
#define MAX_WITHIN_DAYS 36500

/* A RIGHT JOIN is a LEFT JOIN with its sides swapped: `sides` are as they are joined. */
typedef struct Join {
    Planner *planner;
    const From *from;
    const Reach *reach;
    JoinKind kind;
    bool swapped;
    Scope sides[2];
    int offset; /* Of the second side's columns. */
    Node *node;
    Names using;
} Join;

static int position_of(const Join *join)
{
    return join->from->name.position;
}

/* The names of both sides, in the order written. */
static bool join_scopes(const Join *join, Node *node, Scope *scope)
{
    *scope = (Scope){node, .takes_subqueries = true};
    for (int i = 0; i < 2; i++) {
        int side = i ^ join->swapped;
        if (!scope_append(join->planner, scope, &join->sides[side], side * join->offset,
                          position_of(join)))
            return false;
    }
    return true;
}

/* The column that USING names, on the side that was written first (0) or second. */
static const Expr *find_using(const Join *join, const Name *name, int written)
{
    Planner *planner = join->planner;
    const char *label = written == 0 ? "left" : "right";
    int side = written ^ join->swapped, column;
    int count = scope_match(&join->sides[side], &(Ast){AST_COLUMN, .text = name->name}, &column);
    if (count == 1)
        return logic_shift(planner, node_column(planner, join->sides[side].node, column),
                           side * join->offset);
    if (count == 0)
        planner_fail(planner, name->position, SQLSTATE_UNDEFINED_COLUMN,
                     "column \"%s\" specified in USING clause does not exist in %s table",
                     name->name, label);
    else
        planner_fail(planner, name->position, SQLSTATE_AMBIGUOUS_COLUMN,
                     "common column name \"%s\" appears more than once in %s table", name->name,
                     label);
    return NULL;
}

/* Both columns, in the order written and of a common type. */
static bool bind_using_pair(const Join *join, const Name *name, const Expr *pair[2])
{
    Planner *planner = join->planner;
    TypeId type = TYPE_UNKNOWN;
    for (int i = 0; i < 2; i++)
        if ((pair[i] = find_using(join, name, i)) == NULL ||
            !coerce_widen(planner, &type, pair[i], "JOIN/USING", name->position))
            return false;
    for (int i = 0; i < 2; i++)
        if ((pair[i] = coerce(planner, pair[i], (Type){type}, CAST_IMPLICIT, name->position)) ==
            NULL)
            return false;
    return true;
}

static bool bind_using(Join *join, Exprs *conjuncts)
{
    Planner *planner = join->planner;
    join->using = join->from->join.using;
    ScopeColumns left = scope_star(planner, &join->sides[join->swapped], NULL);
    for (size_t i = 0; i < left.count && join->from->join.natural; i++) {
        int column;
        if (scope_match(&join->sides[!join->swapped],
                        &(Ast){AST_COLUMN, .text = left.items[i].name}, &column) > 0)
            list_push_in(planner->arena, &join->using,
                         ((Name){.name = left.items[i].name, .position = position_of(join)}));
    }
    for (size_t i = 0; i < join->using.count; i++) {
        const Name *name = &join->using.items[i];
        const Expr *pair[2], *test;
        if (!bind_using_pair(join, name, pair) ||
            (test = coerce_call(planner, "=", pair, 2, NULL, name->position)) == NULL)
            return false;
        for (size_t j = 0; j < i; j++)
            if (strcmp(join->using.items[j].name, name->name) == 0)
                return planner_fail(planner, name->position, SQLSTATE_DUPLICATE_COLUMN,
                                    "column name \"%s\" appears more than once in USING clause",
                                    name->name);
        list_push_in(planner->arena, conjuncts, test);
    }
    return true;
}

static const Expr *event_time_on(const Join *join, int side)
{
    Planner *planner = join->planner;
    const Node *node = join->sides[side].node;
    int column = node_find_role(node, ROLE_STAMP);
    if (column < 0)
        column = node_find_role(node, ROLE_TIME_COLUMN);
    if (column >= 0)
        return event_time_of(
            planner, logic_shift(planner, node_column(planner, node, column), side * join->offset));
    planner_fail(planner, position_of(join), SQLSTATE_INVALID_DEFINITION,
                 "the %s side of a join WITHIN a time has no event time",
                 side == join->swapped ? "left" : "right");
    error_hint(planner->err, "compare the times in ON instead");
    return NULL;
}

static bool bind_within(const Join *join, const Ast *ast, Exprs *conjuncts)
{
    Planner *planner = join->planner;
    const Expr *span = bind_argument(&(Binder){planner, .clause = "WITHIN"}, ast, TYPE_INTERVAL);
    if (span == NULL)
        return false;
    int64_t us;
    if (!time_fixed_duration(span, &us) || us < 0 || us > MAX_WITHIN_DAYS * US_PER_DAY)
        return planner_fail(
            planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
            "WITHIN needs a constant from zero to %d days, in weeks or smaller units",
            MAX_WITHIN_DAYS);
    const Expr *left = event_time_on(join, 0),
               *right = left != NULL ? event_time_on(join, 1) : NULL;
    if (right == NULL)
        return false;
    list_push_in(planner->arena, conjuncts,
                 logic_call(planner, ">=", right, timestamp_plus(planner, left, -us)));
    list_push_in(planner->arena, conjuncts,
                 logic_call(planner, "<=", right, timestamp_plus(planner, left, us)));
    return true;
}

static const Expr *bind_on(const Join *join, const Scope *scope)
{
    Binder binder = {join->planner, scope, .clause = "JOIN/ON"};
    const Ast *on = join->from->join.on;
    return on != NULL ? bind_argument(&binder, on, TYPE_BOOLEAN)
                      : logic_boolean(join->planner, true);
}

/* Over the columns of both sides, with the second's from `offset` on. */
static bool bind_condition(Join *join, const Node *first, const Node *second, Exprs *conjuncts)
{
    Planner *planner = join->planner;
    int width = join->offset + second->plan.column_count;
    Column *columns = ARENA_ARRAY(planner->arena, Column, width);
    Node *pair = node_source(planner, PLAN_VALUES, columns, width);
    for (int i = 0; i < width; i++) {
        const Node *side = i < join->offset ? first : second;
        int column = i < join->offset ? i : i - join->offset;
        columns[i] = side->plan.columns[column];
        pair->roles[i] = side->roles[column];
    }
    Scope scope;
    const Ast *within = join->from->join.within;
    if (!join_scopes(join, pair, &scope) || !bind_using(join, conjuncts) ||
        (within != NULL && !bind_within(join, within, conjuncts)))
        return false;
    const Expr *on = bind_on(join, &scope);
    logic_add_conjuncts(planner, conjuncts, on);
    return on != NULL;
}

/* For a node that already has the rows of both sides. */
static bool filter_pairs(Join *join)
{
    Scope scope;
    const Expr *on = join_scopes(join, join->node, &scope) ? bind_on(join, &scope) : NULL;
    return on != NULL &&
           (join->node = select_filter(join->planner, join->node, on, USE_OTHER)) != NULL;
}

/* Whether the join is no more than a filter on the rows that its second side adds. */
static bool is_simple_lateral(const Join *join)
{
    const AstJoin *syntax = &join->from->join;
    bool always = syntax->on == NULL ||
                  (syntax->on->kind == AST_BOOLEAN && strcmp(syntax->on->text, "true") == 0);
    return !join->swapped && syntax->using.count == 0 && !syntax->natural &&
           syntax->within == NULL &&
           (join->kind == JOIN_INNER || (join->kind == JOIN_LEFT && always));
}

/* A function of the first side's columns just repeats its rows. So does any function after a
 * stream, if there is no ON to make keys of. */
static bool try_function(Join *join, const From *second, bool *done)
{
    Planner *planner = join->planner;
    Outputs columns;
    if (second->kind != FROM_FUNCTION || !is_simple_lateral(join))
        return true;
    if (!from_bind_function(planner, second, &join->sides[0], &columns))
        return false;
    *done = planner->continuous && join->from->join.on == NULL;
    for (size_t i = 0; i < columns.count; i++)
        *done |= expr_facts(columns.items[i].expr)->last_column >= 0;
    if (!*done)
        return true;
    if (!from_plan_function(planner, second, join->sides[0].node, columns, join->kind == JOIN_LEFT,
                            &join->sides[1]))
        return false;
    join->node = join->sides[1].node;
    return filter_pairs(join);
}

static bool has_lateral(const From *from)
{
    return from->lateral || from->kind == FROM_FUNCTION ||
           (from->kind == FROM_JOIN &&
            (has_lateral(from->join.left) || has_lateral(from->join.right)));
}

/* An outer join's ON cannot be applied after the join, so one with a subquery filters the second
 * side as a LATERAL subquery's WHERE would. */
static bool moves_condition(const Join *join)
{
    return join->kind == JOIN_LEFT && walk_finds_subquery(join->from->join.on);
}

/* *frame is set if the side depends on the first. */
static bool plan_second(Join *join, const From *second, Frame **frame)
{
    Planner *planner = join->planner;
    Scope *scope = &join->sides[1];
    bool sees_first = !join->swapped && join->kind != JOIN_FULL && has_lateral(second);
    if (!sees_first && !moves_condition(join))
        return from_plan(planner, second, join->reach, scope);
    join->sides[0].takes_subqueries = true;
    *frame = correlation_enter(&(Binder){planner, &join->sides[0], .clause = "FROM"});
    bool ok = from_plan(planner, second, join->reach, scope);
    if (ok && moves_condition(join)) {
        scope->takes_subqueries = true;
        const Expr *on = bind_on(join, scope);
        ok = on != NULL &&
             (scope->node = select_filter(planner, scope->node, on, USE_OTHER)) != NULL;
    }
    correlation_leave(planner);
    if ((*frame)->ids.count == 0)
        *frame = NULL;
    return ok;
}

/* Readies both sides of a lateral join, or makes it outright if that takes only more columns. */
static void link_lateral(Join *join, Frame *frame, Joining *joining)
{
    Planner *planner = join->planner;
    Exprs values = frame->values, columns;
    ExprPlaces places = lowering_list_places(planner, &values);
    Node *first = lowering_apply(planner, joining->sides[0], &places), *rows = joining->sides[1];
    if (is_simple_lateral(join) &&
        lowering_single_row(planner, frame, rows, &first, &values, &columns)) {
        join->offset = first->plan.column_count;
        Outputs outputs = node_outputs(planner, first, join->offset);
        for (size_t i = 0; i < columns.count; i++)
            outputs_add(planner, &outputs, columns.items[i], rows->plan.columns[i].name);
        join->node = node_project(planner, first, &outputs);
        return;
    }
    joining->sides[0] = correlation_supply(planner, frame, first, &values);
    join->offset = joining->sides[0]->plan.column_count;
    logic_add_conjuncts(planner, &joining->conjuncts,
                        correlation_match(planner, &values, rows, join->offset));
    if (frame->domains.count > 0)
        joining->origin = JOIN_OF_PLANNER;
    joining->sides[1] = correlation_detach(planner, rows);
}

/* Sorts the condition into what the join tests, and what an inner join leaves to a filter. */
static bool divide_condition(Join *join, const Exprs *conjuncts, Joining *joining, Exprs *later)
{
    Planner *planner = join->planner;
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *conjunct = conjuncts->items[i];
        bool has_subquery = logic_contains(conjunct, EXPR_SUBQUERY);
        bool is_volatile = expr_facts(conjunct)->volatility != 0;
        if (join->kind == JOIN_INNER &&
            (has_subquery || is_volatile || logic_contains(conjunct, EXPR_OUTER_COLUMN)))
            list_push_in(planner->arena, later, conjunct);
        else if (has_subquery && join->kind == JOIN_FULL)
            return refuse_feature("a subquery in the ON of a FULL JOIN", position_of(join),
                                  planner->err);
        else if (is_volatile && (planner->continuous || planner->recursion_depth > 0))
            return refuse_feature("a clock or random function in the ON of a continuous outer join",
                                  planner->volatile_position, planner->err);
        else if (!has_subquery && !(is_volatile && moves_condition(join)))
            list_push_in(planner->arena, &joining->conjuncts, conjunct);
    }
    return true;
}

static bool check_as_of(const Join *join, const Joining *joining)
{
    Planner *planner = join->planner;
    const Ast *as_of = join->from->join.as_of;
    if (as_of == NULL)
        return true;
    const Expr *time =
        bind_expression(&(Binder){planner, &join->sides[0], .clause = "AS OF"}, as_of);
    if (time == NULL)
        return false;
    if (remote_side_scan(&joining->sides[1]->plan) != NULL &&
        expr_facts(time)->volatility == FUNCTION_CLOCK)
        return true;
    Versions versions;
    int column = expr_source_column(time);
    if (!join->swapped && join_find_versions(planner, joining->sides[1], &versions) &&
        (versions.timed ? column >= 0 && joining->sides[0]->roles[column] == ROLE_TIME_COLUMN
                        : expr_facts(time)->volatility == FUNCTION_CLOCK) &&
        ((!planner->continuous && !versions.timed) ||
         (join->node->plan.kind == PLAN_JOIN && join->node->plan.join.timing == JOIN_TEMPORAL)))
        return true;
    refuse_feature("this use of FOR SYSTEM_TIME AS OF", as_of->position, planner->err);
    return error_hint(planner->err, "join a stream to a changelog on its whole key, as of the "
                                    "stream's event time if the changelog has a 'timestamp', and "
                                    "else as of now()");
}

static bool join_sides(Join *join, const From *second)
{
    Planner *planner = join->planner;
    Frame *frame = NULL;
    if (!plan_second(join, second, &frame))
        return false;
    Joining joining = {join->kind,
                       JOIN_OF_FROM,
                       {join->sides[0].node, join->sides[1].node},
                       .within = join->from->join.within != NULL};
    join->offset = joining.sides[0]->plan.column_count;
    if (frame != NULL)
        link_lateral(join, frame, &joining);
    if (join->node != NULL)
        return filter_pairs(join);
    Exprs conjuncts = {0}, later = {0};
    if (!bind_condition(join, joining.sides[0], joining.sides[1], &conjuncts) ||
        !divide_condition(join, &conjuncts, &joining, &later))
        return false;
    join->node = correlated_join(planner, joining, &join->offset);
    return check_as_of(join, &joining) &&
           (join->node =
                select_filter(planner, join->node, logic_all(planner, &later), USE_OTHER)) != NULL;
}

static void mark_merged(Scope *scope, const char *name)
{
    for (size_t i = 0; i < scope->ranges.count; i++) {
        Range *range = &scope->ranges.items[i];
        for (size_t j = 0; j < range->columns.count; j++)
            range->columns.items[j].merged |= strcmp(range->columns.items[j].name, name) == 0;
    }
}

/* The columns of USING come first, once each. */
static bool name_result(Join *join, Scope *scope)
{
    Planner *planner = join->planner;
    Scope both;
    if (!join_scopes(join, join->node, &both))
        return false;
    Exprs merged = {0};
    for (size_t i = 0; i < join->using.count; i++) {
        const Expr *pair[2];
        if (!bind_using_pair(join, &join->using.items[i], pair))
            return false;
        list_push_in(planner->arena, &merged,
                     join->kind == JOIN_FULL
                         ? logic_combine(planner, EXPR_COALESCE,
                                         logic_relabel(planner, pair[0], (Type){pair[0]->type.id}),
                                         pair[1])
                         : pair[join->swapped]);
        mark_merged(&both, join->using.items[i].name);
    }
    *scope = (Scope){node_extend(planner, join->node, &merged, "merged")};
    Range range = {0};
    for (size_t i = 0; i < merged.count; i++)
        list_push_in(planner->arena, &range.columns,
                     ((ScopeColumn){arena_strdup(planner->arena, join->using.items[i].name),
                                    merged.items[i]->index}));
    if (merged.count > 0)
        list_push_in(planner->arena, &scope->ranges, range);
    return scope_append(planner, scope, &both, 0, position_of(join));
}

/* An alias hides the names within the brackets. */
static bool apply_alias(Planner *planner, const From *from, Scope *scope)
{
    ScopeColumns star = scope_star(planner, scope, NULL);
    Outputs outputs = {0};
    for (size_t i = 0; i < star.count; i++)
        outputs_add(planner, &outputs, node_column(planner, scope->node, star.items[i].column),
                    star.items[i].name);
    return scope_init(planner, scope, correlated_project(planner, scope->node, outputs), NULL,
                      &from->alias, from->name.position);
}

bool from_plan_join(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    static const JoinKind kinds[] = {[AST_JOIN_INNER] = JOIN_INNER,
                                     [AST_JOIN_LEFT] = JOIN_LEFT,
                                     [AST_JOIN_RIGHT] = JOIN_LEFT,
                                     [AST_JOIN_FULL] = JOIN_FULL};
    Join join = {planner, from, reach, kinds[from->join.kind], from->join.kind == AST_JOIN_RIGHT};
    const From *first = join.swapped ? from->join.right : from->join.left;
    const From *second = join.swapped ? from->join.left : from->join.right;
    bool done = false;
    if (!from_plan(planner, first, reach, &join.sides[0]) || !try_function(&join, second, &done) ||
        (!done && !join_sides(&join, second)) || !name_result(&join, scope))
        return false;
    if (scope->node->plan.column_count > MAX_JOINED_COLUMNS)
        return planner_fail(planner, from->name.position, SQLSTATE_TOO_MANY_COLUMNS,
                            "joins can have at most %d columns", MAX_JOINED_COLUMNS);
    return select_charge_columns(planner, (size_t)scope->node->plan.column_count,
                                 from->name.position) &&
           (from->alias.name == NULL || apply_alias(planner, from, scope));
}
