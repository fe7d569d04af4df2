/* WITH RECURSIVE: seed UNION [ALL] term. The term reads the working table as a relation that
 * changes, since each round's rows replace the last's: see src/exec/recursion.c. */
#include "sql/coerce.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/relational/query.h"
#include "sql/relational/walk.h"
#include "sql/unsupported.h"
#include "types/type_name.h"

#define SQLSTATE_INVALID_RECURSION "42P19"

typedef struct References {
    const char *name;
    int count;
    int position; /* Of the last. */
} References;

static void count_reference(void *context, const From *from)
{
    References *references = context;
    if (from->kind != FROM_RELATION || from->name.schema != NULL ||
        strcmp(from->name.name, references->name) != 0)
        return;
    references->count++;
    references->position = from->name.position;
}

static References find_references(const CommonTable *table, const Select *select)
{
    References references = {table->alias.name};
    walk_select(&(Walker){.visit_from = count_reference, .context = &references}, select);
    return references;
}

bool select_is_recursive(const CommonTable *table)
{
    return table->may_recurse && find_references(table, table->select).count > 0;
}

static const Select *term_of(const CommonTable *table)
{
    return table->select->arms.items[table->select->arms.count - 1];
}

static bool check_form(Planner *planner, const CommonTable *table)
{
    const Select *select = table->select;
    const char *name = table->alias.name;
    if (planner->continuous) {
        refuse_feature("WITH RECURSIVE in a continuous query", table->position, planner->err);
        return error_hint(planner->err, "run it as a snapshot: over tables and views, or with "
                                        "EMIT SNAPSHOT");
    }
    if (select->set_operation != SET_UNION)
        return planner_fail(planner, table->position, SQLSTATE_INVALID_RECURSION,
                            "recursive query \"%s\" does not have the form non-recursive-term "
                            "UNION [ALL] recursive-term",
                            name);
    if (select->set_by_name)
        return refuse_feature("BY NAME in a recursive query", table->position, planner->err);
    if (select->order_by.count > 0 || select->limit != NULL || select->offset != NULL)
        return refuse_feature("ORDER BY, LIMIT or OFFSET in a recursive query", table->position,
                              planner->err);
    References in_term = find_references(table, term_of(table));
    if (find_references(table, select).count > in_term.count)
        return planner_fail(planner, table->position, SQLSTATE_INVALID_RECURSION,
                            "recursive reference to query \"%s\" must not appear within its "
                            "non-recursive term",
                            name);
    return in_term.count == 1 ||
           planner_fail(planner, in_term.position, SQLSTATE_INVALID_RECURSION,
                        "recursive reference to query \"%s\" must not appear more than once", name);
}

/* All arms but the last. Its types lose their modifiers, which later rows need not fit. */
static Node *plan_seed(Planner *planner, const CommonTable *table, const Reach *reach)
{
    Select *arms = arena_copy(planner->arena, table->select, sizeof *arms);
    arms->common_tables = (CommonTables){0};
    arms->arms.count--;
    Node *seed =
        select_plan(planner, arms->arms.count > 1 ? arms : arms->arms.items[0], reach, NULL);
    if ((seed = select_name_columns(planner, table, seed)) == NULL)
        return NULL;
    Outputs outputs = node_outputs(planner, seed, seed->visible_count);
    for (size_t i = 0; i < outputs.count; i++) {
        const Expr *column = outputs.items[i].expr;
        if (!table->select->set_all &&
            !coerce_check_comparable(planner, column, "equality", table->position))
            return NULL;
        outputs.items[i].expr = logic_relabel(planner, column, (Type){column->type.id});
    }
    return correlated_project(planner, seed, outputs);
}

/* The visible columns, and then just these outer values. */
static Node *arrange(Planner *planner, Node *node, Outputs outputs, const OuterIds *ids)
{
    int visible_count = (int)outputs.count;
    node = correlation_acquire(planner, node, ids);
    correlation_carry(planner, node, ids, &outputs);
    node = node_project(planner, node, &outputs);
    node->visible_count = visible_count;
    return node;
}

/* A node with the seed's columns, of which only the outer values keep their roles. */
static Node *make_node(Planner *planner, PlanKind kind, const Node *seed, RecursionPlan recursion)
{
    Node *node = node_source(planner, kind, seed->plan.columns, seed->plan.column_count);
    node->plan.recursion = recursion;
    node->visible_count = seed->visible_count;
    for (int i = seed->visible_count; i < seed->plan.column_count; i++)
        node->roles[i] = seed->roles[i];
    return node;
}

/* The term's columns, in the seed's types. */
static bool fit_term(const Query *term, const Node *rows, const Node *seed, const char *name,
                     Outputs *outputs)
{
    Planner *planner = term->planner;
    int position = term->select->position;
    if (rows->visible_count != seed->visible_count)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "each UNION query must have the same number of columns");
    for (int i = 0; i < seed->visible_count; i++) {
        const Column *column = &seed->plan.columns[i];
        const Expr *expr = term->open.items[i] ?: node_column(planner, rows, i);
        TypeId overall = column->type.id;
        if (!coerce_widen(planner, &overall, expr, "UNION", position))
            return false;
        if (overall != column->type.id) {
            planner_fail(planner, position, SQLSTATE_DATATYPE_MISMATCH,
                         "recursive query \"%s\" column %d has type %s in non-recursive term but "
                         "type %s overall",
                         name, i + 1, type_infos[column->type.id].postgres_name,
                         type_infos[overall].postgres_name);
            return error_hint(planner->err, "cast the output of the non-recursive term");
        }
        if ((expr = coerce(planner, expr, column->type, CAST_IMPLICIT, position)) == NULL)
            return false;
        outputs_add(planner, outputs, logic_relabel(planner, expr, column->type), column->name);
    }
    return true;
}

/* Adds to `ids`, which are the seed's, any other outer values that the term has come to need. */
static Node *plan_term(Planner *planner, const CommonTable *table, const Reach *reach,
                       const Node *seed, RecursionPlan recursion, OuterIds *ids)
{
    Node *working = make_node(planner, PLAN_WORKING, seed, recursion);
    working->plan.append_only = false;
    working->plan.shape.summary = "The last round's rows";
    Reach *inner = arena_copy(planner->arena, &(Reach){table, reach, working}, sizeof *inner);
    Query term = {planner, term_of(table), .is_arm = true};
    Outputs outputs = {0};
    planner->recursion_depth++;
    Node *rows = select_plan_query(&term, inner);
    planner->recursion_depth--;
    if (rows == NULL || !fit_term(&term, rows, seed, table->alias.name, &outputs))
        return NULL;
    correlation_add_ids(planner, rows, ids);
    return arrange(planner, rows, outputs, ids);
}

Node *select_plan_recursion(Planner *planner, const CommonTable *table, const Reach *reach)
{
    if (!check_form(planner, table) || !select_plan_common_tables(planner, table->select, &reach))
        return NULL;
    Node *seed = plan_seed(planner, table, reach), *term = NULL;
    if (seed == NULL)
        return NULL;
    RecursionPlan recursion = {++planner->recursion_count, !table->select->set_all};
    OuterIds ids = correlation_ids(planner, seed);
    /* The working table carries every outer value, and only planning the term shows them all. */
    size_t known;
    do {
        known = ids.count;
        seed = arrange(planner, seed, node_outputs(planner, seed, seed->visible_count), &ids);
        if ((term = plan_term(planner, table, reach, seed, recursion, &ids)) == NULL)
            return NULL;
    } while (known != ids.count);
    Node *node = make_node(planner, PLAN_RECURSION, seed, recursion);
    node->plan.input = &seed->plan;
    node->plan.right = &term->plan;
    node->plan.shape.summary = recursion.distinct ? "Recursive union" : "Recursive union all";
    node->plan.shape.bound = recursion.distinct ? "every row" : "the rows of two rounds";
    node->reads_view = seed->reads_view || term->reads_view;
    node->height = MAX(seed->height, term->height) + 1;
    return node;
}
