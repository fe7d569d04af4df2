/* A PLAN_MATCH, between a projection of what it reads and one that computes the measures. */
#include "sql/coerce.h"
#include "sql/pattern/navigation.h"
#include "sql/pattern/pattern.h"
#include "sql/relational/logic.h"
#include "sql/time/nodes.h"
#include "sql/unsupported.h"

static const Expr *bind_key(const Navigator *self, const Ast *ast, const char *clause,
                            const char *comparison)
{
    Binder binder = {self->planner, self->scope, .clause = clause};
    int position = ast_start(ast);
    const Expr *key = coerce_settle(self->planner, bind_expression(&binder, ast), position);
    if (key == NULL || !coerce_check_comparable(self->planner, key, comparison, position))
        return NULL;
    return key;
}

static bool bind_partition(Navigator *self, const AstMatch *match)
{
    for (size_t i = 0; i < match->partition_by.count; i++) {
        const Ast *ast = match->partition_by.items[i];
        const Expr *key = bind_key(self, ast, "PARTITION BY", "equality");
        if (key == NULL)
            return false;
        outputs_add(self->planner, &self->inputs, key,
                    arena_strdup(self->planner->arena, ast_column_name(ast)));
    }
    self->plan->partition_count = (int)self->inputs.count;
    return true;
}

static bool follows_watermark(const Node *input, int column)
{
    Role role = column < 0 ? ROLE_NONE : input->roles[column];
    if (input->windowed)
        return role == ROLE_WINDOW_TIME;
    if (role == ROLE_RECORD_TIME)
        return node_find_role(input, ROLE_TIME_COLUMN) < 0;
    return role == ROLE_TIME_COLUMN;
}

/* A snapshot waits for all of its rows, so there any time will do. */
static const Expr *bind_time(const Navigator *self, const AstMatch *match)
{
    Planner *planner = self->planner;
    const Node *input = self->scope->node;
    const OrderItem *first = match->order_by.count == 0 ? NULL : &match->order_by.items[0];
    const Expr *time = first == NULL ? NULL : bind_key(self, first->expr, "ORDER BY", "ordering");
    if (first != NULL && time == NULL)
        return NULL;
    if (first != NULL && first->expr->kind == AST_CALL && first->expr->function_name == NULL &&
        strcmp(first->expr->text, "rowtime") == 0)
        time = logic_unlabel(time->args[0]); /* Before it was cut to milliseconds. */
    if (first != NULL && !first->descending && type_holds_event_time(time->type.id) &&
        (!planner->continuous || follows_watermark(input, expr_source_column(time))))
        return event_time_of(planner, time);

    planner_fail(planner, first == NULL ? match->position : ast_start(first->expr),
                 SQLSTATE_INVALID_DEFINITION,
                 "the ORDER BY of MATCH_RECOGNIZE must begin with the event time, ascending");
    error_hint(planner->err,
               "name the source's 'timestamp' column, or rowtime() if it has no such property");
    return NULL;
}

static bool bind_order(Navigator *self, const AstMatch *match)
{
    const Expr *time = bind_time(self, match);
    if (time == NULL)
        return false;
    SortKey *order = ARENA_ARRAY(self->planner->arena, SortKey, match->order_by.count);
    order[0].column = (int)self->inputs.count;
    outputs_add(self->planner, &self->inputs, time, "event_time");
    for (size_t i = 1; i < match->order_by.count; i++) {
        const OrderItem *item = &match->order_by.items[i];
        const Expr *key = bind_key(self, item->expr, "ORDER BY", "ordering");
        if (key == NULL)
            return false;
        order[i] = (SortKey){navigator_input(self, key), item->descending, item->nulls_first};
    }
    self->plan->order = order;
    self->plan->order_count = (int)match->order_by.count;
    return true;
}

static bool bind_within(Planner *planner, const Ast *ast, int64_t *within_us)
{
    const Expr *within = bind_argument(&(Binder){planner, .clause = "WITHIN"}, ast, TYPE_INTERVAL);
    if (within == NULL)
        return false;
    return (time_fixed_duration(within, within_us) && *within_us > 0) ||
           planner_fail(planner, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "WITHIN must be a constant above zero, in weeks or smaller units");
}

static bool bind_skip(Navigator *self, const AstMatch *match)
{
    MatchPlan *plan = self->plan;
    plan->skip = match->skip == AST_SKIP_PAST_LAST_ROW ? MATCH_SKIP_PAST_LAST_ROW
                 : match->skip == AST_SKIP_TO_NEXT_ROW ? MATCH_SKIP_TO_NEXT_ROW
                                                       : MATCH_SKIP_TO_VARIABLE;
    if (plan->skip != MATCH_SKIP_TO_VARIABLE)
        return true;
    plan->skip_variable = navigator_variable(self, &match->skip_variable);
    if (plan->skip_variable < 0)
        return false;
    RegisterKind kind = match->skip == AST_SKIP_TO_FIRST ? REGISTER_FIRST : REGISTER_LAST;
    plan->skip_register = navigator_row_number(self, kind, plan->skip_variable);
    return true;
}

static bool check_input(Planner *planner, const Node *input, const AstMatch *match)
{
    if (match->all_rows)
        return refuse_feature("ALL ROWS PER MATCH", match->position, planner->err);
    if (match->partition_by.count + match->measures.count == 0)
        return planner_fail(planner, match->position, SQLSTATE_SYNTAX_ERROR,
                            "MATCH_RECOGNIZE needs PARTITION BY or MEASURES, to have a column");
    if (input->plan.append_only && (!planner->continuous || input->watermarked))
        return true;
    planner_fail(planner, match->position, SQLSTATE_NOT_SUPPORTED,
                 "a continuous MATCH_RECOGNIZE over rows that %s is not supported",
                 input->plan.append_only ? "have no watermark" : "can change");
    return error_hint(planner->err, "read a stream, or take a snapshot with EMIT SNAPSHOT");
}

static uint64_t add_numbers(uint64_t meaning, const int *numbers, int count)
{
    meaning = meaning_add(meaning, (uint64_t)count);
    for (int i = 0; i < count; i++)
        meaning = meaning_add(meaning, (uint64_t)numbers[i]);
    return meaning;
}

static uint64_t add_order(uint64_t meaning, const SortKey *keys, int count)
{
    for (int i = 0; i < count; i++)
        meaning = add_numbers(meaning,
                              (int[]){keys[i].column, keys[i].descending, keys[i].nulls_first}, 3);
    return meaning;
}

static uint64_t meaning_of(const MatchPlan *plan, Arena *arena)
{
    const int settings[] = {plan->partition_count, (int)plan->skip, plan->skip_register};
    uint64_t meaning = add_numbers((uint64_t)plan->within_us, settings, LENGTH_OF(settings));
    meaning = add_order(meaning, plan->order, plan->order_count);
    meaning = add_numbers(meaning, plan->results, plan->result_count);
    meaning = add_numbers(meaning, plan->automaton.start.states, plan->automaton.start.count);
    for (int i = 0; i < plan->automaton.state_count; i++) {
        const MatchState *state = &plan->automaton.states[i];
        meaning = meaning_add(meaning, (uint64_t)state->variable);
        meaning = add_numbers(meaning, state->next.states, state->next.count);
    }
    for (int i = 0; i < plan->register_count; i++) {
        const MatchRegister *at = &plan->registers[i];
        meaning =
            add_numbers(meaning, (int[]){(int)at->kind, at->offset, at->lag, at->distinct}, 4);
        meaning = add_numbers(meaning, at->columns, plan->variable_count);
        meaning = add_order(meaning, at->order, at->order_count);
        meaning = meaning_add_text(meaning, at->function == NULL ? "" : at->function->name);
    }
    for (int i = 0; i < plan->variable_count; i++) {
        const MatchVariable *variable = &plan->variables[i];
        uint64_t *reads = ARENA_ARRAY(arena, uint64_t, variable->read_count);
        for (int j = 0; j < variable->read_count; j++)
            reads[j] = (uint64_t)variable->reads[j];
        meaning = meaning_add(meaning, (uint64_t)variable->flag);
        if (variable->condition != NULL)
            meaning = meaning_add(meaning, expr_meaning(variable->condition, reads));
    }
    return meaning;
}

static PlanShape shape_of(const Navigator *self)
{
    const MatchPlan *plan = self->plan;
    Arena *arena = self->planner->arena;
    const char *summary = "Match a pattern of";
    for (int i = 0; i < plan->variable_count; i++)
        summary =
            arena_printf(arena, "%s%s %s", summary, i > 0 ? "," : "", plan->variables[i].name);
    return (PlanShape){
        .own_count = (int)self->inputs.count,
        .partition_count = plan->partition_count,
        .meaning = meaning_of(plan, arena),
        .summary = summary,
        .bound = !self->planner->continuous ? "all rows, until the input ends"
                 : plan->within_us > 0      ? "open matches, until the watermark passes WITHIN"
                 : plan->looks_before_match ? "open matches, and each partition's last rows"
                                            : "open matches, until a row ends them",
    };
}

static Node *make_match(Navigator *self)
{
    Planner *planner = self->planner;
    MatchPlan *plan = self->plan;
    plan->variables = self->variables.items;
    plan->variable_count = (int)self->variables.count;
    plan->registers = self->registers.items;
    plan->register_count = (int)self->registers.count;

    Node *node =
        node_over(planner, PLAN_MATCH, node_project(planner, self->scope->node, &self->inputs));
    int time = plan->partition_count, count = time + 1 + plan->result_count;
    Column *columns = ARENA_ARRAY(planner->arena, Column, count);
    memcpy(columns, node->plan.columns, sizeof *columns * (size_t)time);
    columns[time] = (Column){"match_time", {TYPE_TIMESTAMP}};
    for (int i = 0; i < plan->result_count; i++)
        columns[time + 1 + i] = (Column){arena_printf(planner->arena, "value%d", i + 1),
                                         {plan->registers[plan->results[i]].type}};
    node_set_columns(planner, node, columns, count);
    node->roles[time] = ROLE_TIME_COLUMN;
    node->windowed = false;
    node->window_us = 0;
    node->plan.match = plan;
    node->plan.shape = shape_of(self);
    return node;
}

Node *match_plan(Planner *planner, const Scope *input, const From *from)
{
    const AstMatch *match = from->match;
    MatchPlan *plan = ARENA_NEW(planner->arena, MatchPlan);
    Navigator self = {planner, input, plan};
    if (!check_input(planner, input->node, match) || !bind_partition(&self, match) ||
        !bind_order(&self, match) ||
        (match->within != NULL && !bind_within(planner, match->within, &plan->within_us)) ||
        !automaton_compile(planner, match->pattern, &self.variables, &plan->automaton))
        return NULL;
    self.earliest_rows =
        automaton_earliest_rows(&plan->automaton, (int)self.variables.count, planner->arena);

    Outputs outputs = {0};
    for (int i = 0; i < plan->partition_count; i++)
        outputs_add(planner, &outputs, expr_column(planner, i, self.inputs.items[i].expr->type),
                    self.inputs.items[i].name);
    if (!navigator_bind_definitions(&self, match) ||
        !navigator_bind_measures(&self, match, &outputs) || !bind_skip(&self, match))
        return NULL;

    Node *node = make_match(&self);
    outputs_add(planner, &outputs, node_column(planner, node, plan->partition_count), "event_time");
    node = node_project(planner, node, &outputs);
    node->visible_count--;
    node->roles[node->visible_count] = ROLE_STAMP;
    return node;
}
