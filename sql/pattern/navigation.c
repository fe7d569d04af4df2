#include "sql/pattern/navigation.h"

#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/relational/logic.h"
#include "sql/unsupported.h"

#define MAX_OFFSET 1000

/* These stand for variables. */
enum {
    ANY_VARIABLE = -1, /* What a column without one refers to. */
    NO_VARIABLE = -2,
};

/* While an expression over a single row is bound. */
typedef struct RowContext {
    const Navigator *navigator;
    const Ast *call; /* That it is an argument of; NULL for a part of a condition. */
    int variable;    /* That its columns have named. */
    int classifier;  /* The variable that CLASSIFIER() is to give. */
    bool classifies;
} RowContext;

static bool is_call(const Ast *ast, const char *name)
{
    return ast->kind == AST_CALL && strcmp(ast->text, name) == 0;
}

static bool picks_row(const Ast *ast)
{
    return is_call(ast, "first") || is_call(ast, "last");
}

static bool is_aggregate(const Ast *ast)
{
    return ast->kind == AST_CALL && !picks_row(ast) && aggregate_exists(ast->text);
}

static bool looks_at_other_rows(const Ast *ast)
{
    return picks_row(ast) || is_aggregate(ast) || is_call(ast, "prev") ||
           is_call(ast, "match_rowtime");
}

static bool reads_row(const Ast *ast)
{
    return ast->kind == AST_COLUMN || is_call(ast, "rowtime") || is_call(ast, "classifier");
}

static const char *unsupported_feature(const Ast *ast)
{
    return ast->subquery != NULL          ? "a subquery in MATCH_RECOGNIZE"
           : ast->over != NULL            ? "OVER in MATCH_RECOGNIZE"
           : ast->ignores_nulls           ? "IGNORE NULLS in MATCH_RECOGNIZE"
           : is_call(ast, "next")         ? "NEXT"
           : is_call(ast, "match_number") ? "MATCH_NUMBER"
                                          : NULL;
}

/* In a.address.city, it is the first name. */
static const char **first_part(Name *name)
{
    return name->database != NULL ? &name->database
           : name->schema != NULL ? &name->schema
                                  : &name->name;
}

static int variable_named_by(const Navigator *self, const Ast *ast)
{
    if (ast->qualifier == NULL)
        return ANY_VARIABLE;
    Name qualifier = *ast->qualifier;
    return automaton_find_variable(&self->variables, *first_part(&qualifier));
}

static const Expr *bind_without_variable(const Binder *binder, const Ast *ast, int variable)
{
    Ast bare = *ast;
    Name rest;
    if (variable != ANY_VARIABLE) {
        rest = *ast->qualifier;
        *first_part(&rest) = NULL;
        bare.qualifier = rest.name == NULL ? NULL : &rest;
    }
    return bind_expression(&(Binder){binder->planner, binder->scope, NULL, binder->clause}, &bare);
}

int navigator_variable(const Navigator *self, const Name *name)
{
    int variable = automaton_find_variable(&self->variables, name->name);
    if (variable < 0)
        planner_fail(self->planner, name->position, SQLSTATE_UNDEFINED_OBJECT,
                     "variable \"%s\" is not in the pattern", name->name);
    return variable;
}

static int add_input(Navigator *self, const Expr *expr)
{
    int source = expr_source_column(expr);
    outputs_add(self->planner, &self->inputs, expr,
                source < 0 ? "?column?" : self->scope->node->plan.columns[source].name);
    return (int)self->inputs.count - 1;
}

int navigator_input(Navigator *self, const Expr *expr)
{
    int column = outputs_find(&self->inputs, expr);
    return column >= 0 ? column : add_input(self, expr);
}

/* Expressions over one row. */

static bool note_variable(RowContext *row, const Ast *ast)
{
    int variable = variable_named_by(row->navigator, ast);
    if (row->call != NULL && row->variable != NO_VARIABLE && row->variable != variable)
        return planner_fail(row->navigator->planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                            "all columns in the argument of %s must name the same pattern variable",
                            row->call->text);
    row->variable = variable;
    return true;
}

static bool intercept_in_row(const Binder *binder, const Ast *ast, const Expr **out)
{
    RowContext *row = binder->intercept_context;
    Planner *planner = binder->planner;
    *out = NULL;
    if (unsupported_feature(ast) != NULL) {
        refuse_feature(unsupported_feature(ast), ast->position, planner->err);
    } else if (looks_at_other_rows(ast)) {
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                     "%s cannot be used in the argument of %s", ast->text, row->call->text);
    } else if (is_call(ast, "classifier") && ast->args.count == 0) {
        row->classifies = true;
        *out = logic_text(planner, row->navigator->variables.items[row->classifier].name);
    } else if (!reads_row(ast)) {
        return false;
    } else if (note_variable(row, ast)) {
        *out = bind_without_variable(binder, ast, row->variable);
    }
    return true;
}

static Binder row_binder(RowContext *row)
{
    const Navigator *self = row->navigator;
    return (Binder){self->planner, self->scope,
                    .clause = self->defining < 0 ? "MEASURES" : "DEFINE",
                    .intercept = intercept_in_row, .intercept_context = row};
}

/* So that sum(a.x / a.y) does not fail on a row that cannot be an a. */
static const Expr *guard(const Navigator *self, const Expr *expr, int variable)
{
    int flag = variable < 0 ? -1 : self->variables.items[variable].flag;
    if (flag < 0 || expr->arg_count == 0 || expr_source_column(expr) >= 0)
        return expr;
    return logic_if(self->planner, self->inputs.items[flag].expr, expr, NULL);
}

/* Registers. */

static int *columns_for(const Navigator *self, int variable, int column)
{
    int *columns = ARENA_ARRAY(self->planner->arena, int, self->variables.count);
    for (int i = 0; i < (int)self->variables.count; i++)
        columns[i] = variable < 0 || variable == i ? column : REGISTER_IGNORES;
    return columns;
}

/* No two lists read the same columns, so their other fields need no look. */
static bool registers_equal(const Navigator *self, const MatchRegister *a, const MatchRegister *b)
{
    return a->kind == b->kind && a->type == b->type && a->offset == b->offset && a->lag == b->lag &&
           a->function == b->function &&
           memcmp(a->columns, b->columns, sizeof(int) * self->variables.count) == 0;
}

static int add_register(Navigator *self, MatchRegister wanted)
{
    for (size_t i = 0; i < self->registers.count; i++)
        if (registers_equal(self, &self->registers.items[i], &wanted))
            return (int)i;
    list_push_in(self->planner->arena, &self->registers, wanted);
    return (int)self->registers.count - 1;
}

int navigator_row_number(Navigator *self, RegisterKind kind, int variable)
{
    return add_register(
        self, (MatchRegister){kind, TYPE_BIGINT, columns_for(self, variable, REGISTER_ROW_NUMBER)});
}

static const Expr *read_register(Navigator *self, MatchRegister wanted, Type type, int position)
{
    int index = add_register(self, wanted);
    if (MAX(self->registers.count, self->inputs.count) > MAX_COLUMNS) {
        planner_fail(self->planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                     "MATCH_RECOGNIZE can refer to at most %d values", MAX_COLUMNS);
        return NULL;
    }
    size_t at = 0;
    while (at < self->reads.count && self->reads.items[at] != index)
        at++;
    if (at == self->reads.count)
        list_push_in(self->planner->arena, &self->reads, index);
    int first = self->defining < 0 ? self->plan->partition_count + 1 : 0;
    return expr_column(self->planner, first + (int)at, type);
}

/* FIRST, LAST and PREV. */

static bool read_offset(const Navigator *self, const Ast *call, int *offset)
{
    if (call->args.count < 1 || call->args.count > 2 || call->distinct || call->filter != NULL ||
        call->order_by.count > 0)
        return planner_fail(self->planner, call->position, SQLSTATE_UNDEFINED_FUNCTION,
                            "%s takes a value and an optional offset", call->text);
    if (call->args.count == 1)
        return true;
    const Ast *ast = call->args.items[1];
    char *end = NULL;
    long number = ast->kind == AST_NUMBER ? strtol(ast->text, &end, 10) : -1;
    if (number < 0 || number > MAX_OFFSET || *end != '\0')
        return planner_fail(self->planner, ast_start(ast), SQLSTATE_INVALID_PARAMETER_VALUE,
                            "the offset of %s must be a whole number from 0 to %d", call->text,
                            MAX_OFFSET);
    *offset = (int)number;
    return true;
}

/* Takes PREV, and then FIRST or LAST, off the expression. */
static bool read_navigation(const Navigator *self, const Ast **ast, MatchRegister *pick)
{
    if (is_call(*ast, "prev")) {
        pick->lag = 1;
        if (!read_offset(self, *ast, &pick->lag))
            return false;
        *ast = (*ast)->args.items[0];
    }
    if (picks_row(*ast)) {
        pick->kind = is_call(*ast, "first") ? REGISTER_FIRST : REGISTER_LAST;
        if (!read_offset(self, *ast, &pick->offset))
            return false;
        *ast = (*ast)->args.items[0];
    }
    return true;
}

static const Expr *bind_in_row(RowContext *row, const Ast *ast, int classifier)
{
    row->classifier = classifier;
    Binder binder = row_binder(row);
    return coerce_settle(binder.planner, bind_expression(&binder, ast), ast_start(ast));
}

static void note_lag(Navigator *self, const MatchRegister *pick, int variable)
{
    int rows_before = variable < 0 ? 0 : self->earliest_rows[variable];
    self->plan->max_lag = MAX(self->plan->max_lag, pick->lag);
    self->plan->looks_before_match |= pick->lag > rows_before;
}

/* A plain column is the LAST of itself. */
static const Expr *bind_navigation(Navigator *self, const Ast *call)
{
    MatchRegister pick = {REGISTER_LAST};
    RowContext row = {self, call, NO_VARIABLE};
    const Ast *ast = call;
    const Expr *value = read_navigation(self, &ast, &pick) ? bind_in_row(&row, ast, 0) : NULL;
    if (value == NULL)
        return NULL;
    if (row.classifies && pick.lag > 0) {
        refuse_feature("PREV of CLASSIFIER()", call->position, self->planner->err);
        return NULL;
    }
    int variable = row.variable;
    if (self->defining >= 0 && pick.kind == REGISTER_LAST && pick.offset == 0 &&
        (variable < 0 || variable == self->defining)) {
        pick.kind = REGISTER_CURRENT;
        variable = self->defining;
    }
    note_lag(self, &pick, variable);

    int *columns = columns_for(self, variable, 0);
    for (int i = 0; i < (int)self->variables.count; i++) {
        if (columns[i] == REGISTER_IGNORES)
            continue;
        if (row.classifies && (value = bind_in_row(&row, ast, i)) == NULL)
            return NULL;
        columns[i] = navigator_input(self, pick.lag > 0 ? value : guard(self, value, variable));
    }
    pick.columns = columns;
    pick.type = value->type.id;
    return read_register(self, pick, value->type, call->position);
}

/* Aggregates. */

static MatchRegister register_for(const Navigator *self, const Aggregation *call)
{
    const AggregateFunction *function = call->function;
    SortKey *order = ARENA_ARRAY(self->planner->arena, SortKey, call->order_count);
    for (int i = 0; i < call->order_count; i++)
        order[i] = (SortKey){LIST_ORDER + i, call->order[i].descending, call->order[i].nulls_first};
    return (MatchRegister){
        .kind = function->update != NULL && !call->distinct ? REGISTER_TOTAL
                : function->extreme != EXTREME_NONE         ? REGISTER_EXTREME
                                                            : REGISTER_LIST,
        .type = call->type.id,
        .function = function,
        .argument = call->argument == NULL ? TYPE_UNKNOWN : call->argument->type.id,
        .distinct = call->distinct,
        .order = order,
        .order_count = call->order_count,
    };
}

/* Gives the first. */
static int add_arguments(Navigator *self, RegisterKind kind, const Aggregation *call, int variable)
{
    if (call->argument == NULL)
        return 0;
    if (kind != REGISTER_LIST)
        return navigator_input(self, guard(self, call->argument, variable));
    const Expr *yes = logic_boolean(self->planner, true);
    const Expr *parts[LIST_ORDER] = {
        [LIST_FILTER] = call->filter != NULL ? call->filter : yes,
        [LIST_VALUE] = call->argument,
        [LIST_SEPARATOR] = call->separator != NULL ? call->separator : yes,
    };
    int first = (int)self->inputs.count;
    for (int i = 0; i < LIST_ORDER + call->order_count; i++)
        add_input(self, guard(self, i < LIST_ORDER ? parts[i] : call->order[i - LIST_ORDER].expr,
                              variable));
    return first;
}

static const Expr *bind_summary(Navigator *self, const Ast *ast)
{
    RowContext row = {self, ast, NO_VARIABLE};
    if (ast->qualifier != NULL && (row.variable = navigator_variable(self, ast->qualifier)) < 0)
        return NULL;
    Ast bare = *ast;
    bare.qualifier = NULL;
    bare.semantics = AST_SEMANTICS_NONE;
    Binder binder = row_binder(&row);
    Aggregation call;
    if (!bind_aggregation(&binder, &bare, &call))
        return NULL;

    MatchRegister summary = register_for(self, &call);
    bool varies = row.classifies && row.variable < 0;
    int *columns = columns_for(self, row.variable, 0);
    for (int i = 0, column = -1; i < (int)self->variables.count; i++) {
        if (columns[i] == REGISTER_IGNORES)
            continue;
        row.classifier = i;
        if (row.classifies && !bind_aggregation(&binder, &bare, &call))
            return NULL;
        if (column < 0 || varies)
            column = add_arguments(self, summary.kind, &call, row.variable);
        columns[i] = column;
    }
    summary.columns = columns;
    return read_register(self, summary, call.type, ast->position);
}

/* Whole clauses. */

static bool intercept_in_match(const Binder *binder, const Ast *ast, const Expr **out)
{
    Navigator *self = binder->intercept_context;
    Planner *planner = binder->planner;
    bool is_match_time = is_call(ast, "match_rowtime") && ast->args.count == 0;
    *out = NULL;
    if (unsupported_feature(ast) != NULL)
        refuse_feature(unsupported_feature(ast), ast->position, planner->err);
    else if (self->defining >= 0 && (is_match_time || ast->semantics == AST_FINAL))
        planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR, "%s is not allowed in DEFINE",
                     is_match_time ? "MATCH_ROWTIME()" : "FINAL");
    else if (is_match_time)
        *out = expr_column(planner, self->plan->partition_count, (Type){TYPE_TIMESTAMP});
    else if (is_aggregate(ast))
        *out = bind_summary(self, ast);
    else if (picks_row(ast) || is_call(ast, "prev") || reads_row(ast))
        *out = bind_navigation(self, ast);
    else
        return false;
    return true;
}

static Binder match_binder(Navigator *self, int defining)
{
    self->defining = defining;
    memset(&self->reads, 0, sizeof self->reads);
    return (Binder){self->planner, .clause = defining < 0 ? "MEASURES" : "DEFINE",
                    .intercept = intercept_in_match, .intercept_context = self};
}

static bool needs_only_row(const Navigator *self, const Ast *ast)
{
    int variable = variable_named_by(self, ast);
    bool only = !looks_at_other_rows(ast) && (variable < 0 || variable == self->defining);
    for (size_t i = 0; only && i < ast->args.count; i++)
        only = needs_only_row(self, ast->args.items[i]);
    return only;
}

static bool bind_terms(const Navigator *self, const Binder *binder, const Ast *ast, bool of_row,
                       Exprs *terms)
{
    for (size_t i = 0; ast->kind == AST_AND && i < ast->args.count; i++)
        if (!bind_terms(self, binder, ast->args.items[i], of_row, terms))
            return false;
    if (ast->kind == AST_AND || needs_only_row(self, ast) != of_row)
        return true;
    const Expr *term = bind_argument(binder, ast, TYPE_BOOLEAN);
    list_push_in(self->planner->arena, terms, term);
    return term != NULL;
}

/* Binds the terms of the condition that need only the row being tried, or else the others. */
static bool bind_definition(Navigator *self, const AstDefinition *definition, bool of_row)
{
    int index = automaton_find_variable(&self->variables, definition->variable.name);
    Binder binder = match_binder(self, index);
    RowContext row = {self, .classifier = index};
    if (of_row)
        binder = row_binder(&row);
    Exprs terms = {0};
    if (!bind_terms(self, &binder, definition->condition, of_row, &terms))
        return false;
    if (terms.count == 0)
        return true;
    const Expr *all = logic_all(self->planner, &terms);
    MatchVariable *variable = &self->variables.items[index];
    if (of_row) {
        variable->flag = navigator_input(self, all);
        return true;
    }
    variable->condition = all;
    variable->reads = self->reads.items;
    variable->read_count = (int)self->reads.count;
    for (int i = 0; i < variable->read_count; i++)
        variable->depends_on_path |=
            self->registers.items[variable->reads[i]].kind != REGISTER_CURRENT;
    return true;
}

bool navigator_bind_definitions(Navigator *self, const AstMatch *match)
{
    bool *defined = ARENA_ARRAY(self->planner->arena, bool, self->variables.count);
    for (size_t i = 0; i < match->definitions.count; i++) {
        const Name *name = &match->definitions.items[i].variable;
        int variable = navigator_variable(self, name);
        if (variable < 0)
            return false;
        if (defined[variable])
            return planner_fail(self->planner, name->position, SQLSTATE_DUPLICATE_OBJECT,
                                "variable \"%s\" is defined more than once", name->name);
        defined[variable] = true;
        if (!bind_definition(self, &match->definitions.items[i], true))
            return false;
    }
    for (size_t i = 0; i < match->definitions.count; i++)
        if (!bind_definition(self, &match->definitions.items[i], false))
            return false;
    self->plan->deciding_count = (int)self->registers.count;
    return true;
}

bool navigator_bind_measures(Navigator *self, const AstMatch *match, Outputs *outputs)
{
    Planner *planner = self->planner;
    Binder binder = match_binder(self, -1);
    for (size_t i = 0; i < match->measures.count; i++) {
        const SelectItem *item = &match->measures.items[i];
        const Expr *measure =
            coerce_settle(planner, bind_expression(&binder, item->expr), ast_start(item->expr));
        if (measure == NULL)
            return false;
        outputs_add(planner, outputs, measure, arena_strdup(planner->arena, item->alias));
    }
    self->plan->results = self->reads.items;
    self->plan->result_count = (int)self->reads.count;
    return true;
}
