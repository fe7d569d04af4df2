/* The items of FROM: each becomes a node, and a scope that names its columns. */
#include "sql/admission.h"
#include "sql/expansion.h"
#include "sql/link/link.h"
#include "sql/pattern/pattern.h"
#include "sql/process/process.h"
#include "sql/relational/correlation.h"
#include "sql/relational/from_parts.h"
#include "sql/relational/query.h"
#include "sql/statement.h"
#include "sql/time/time.h"
#include "sql/unsupported.h"

/* Common tables that each read the one before twice would otherwise grow without bound. */
#define REPLANNING_COST 500

/* The source properties of an item that is no scan hold for the topics beneath it. They reach those
 * as the common tables do, in a link that no name finds. */
typedef struct Enclosure {
    Reach link;
    Properties properties; /* With those that it inherits itself. */
} Enclosure;

static const CommonTable nameless = {.alias.name = ""};

static const PropertySpec from_properties[] = {
    {"timestamp.format", PROPERTY_IGNORED, .summary = "Both forms are always read."},
    {0},
};

static bool check_properties(const From *from, Error *err)
{
    static const PropertySpec *const tables[] = {source_position_properties,
                                                 source_tuning_properties, lookup_properties,
                                                 from_properties, NULL};
    return properties_check(&from->properties, tables, err);
}

/* The innermost one, looking no further than `end`. */
static const Enclosure *find_enclosure(const Reach *reach, const Reach *end)
{
    while (reach != end && reach->table != &nameless)
        reach = reach->earlier;
    return reach == end ? NULL : (const Enclosure *)reach;
}

/* Its own properties win, and a starting position goes together with its place. */
static Properties inherit(Planner *planner, const Properties *own, const Reach *reach)
{
    static const char start[] = "starting.position";
    const Enclosure *outer = find_enclosure(reach, NULL);
    bool has_start = properties_text(own, start, NULL) != NULL;
    Properties all = {0};
    for (size_t i = 0; outer != NULL && i < outer->properties.count; i++) {
        const Property *property = &outer->properties.items[i];
        if (!has_start || strncmp(property->name, start, strlen(start)) != 0)
            list_push_in(planner->arena, &all, *property);
    }
    properties_merge(&all, planner->arena, own);
    return all;
}

static const Reach *add_enclosure(Planner *planner, Properties properties, const Reach *earlier)
{
    if (properties.count == 0)
        return earlier;
    return arena_copy(planner->arena, &(Enclosure){{&nameless, earlier}, properties},
                      sizeof(Enclosure));
}

/* Adds the item's properties to *reach, but for those that are about its own rows. */
static bool enclose(Planner *planner, const From *from, bool is_input, const Reach **reach)
{
    Properties own = {0};
    for (size_t i = 0; i < from->properties.count; i++) {
        const Property *property = &from->properties.items[i];
        bool is_time = strcmp(property->name, "timestamp") == 0;
        if (is_time && !is_input) {
            refuse_feature("'timestamp' on anything but a stored relation, a window or a pattern",
                           property->position, planner->err);
            return error_hint(planner->err, "put it after the relation that it is meant for");
        }
        if (!is_time && !source_options_is_ttl(property->name))
            list_push_in(planner->arena, &own, *property);
    }
    if (own.count == 0)
        return true;
    *reach = add_enclosure(planner, inherit(planner, &own, *reach), *reach);
    return true;
}

/* For a query that was written elsewhere: it sees the names of `home`, and the properties here. */
static const Reach *carry_enclosure(Planner *planner, const Reach *here, const Reach *home)
{
    return add_enclosure(planner, inherit(planner, &(Properties){0}, here), home);
}

/* Where the view's query now gives a column; -1 if that is in doubt. It gives more than it did if a
 * `*` in it has since gained some. */
static int find_view_column(const Relation *view, const Statement *create, const Node *rows,
                            int column)
{
    if (rows->visible_count == view->column_count)
        return column;
    if (create->column_names.count > 0 || create->select->distinct ||
        create->select->arms.count > 0)
        return -1;
    int found = -1, count = 0;
    for (int i = 0; i < rows->visible_count; i++) {
        if (strcmp(rows->plan.columns[i].name, view->columns[column].name) == 0) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : -1;
}

static Node *plan_view_query(Planner *planner, const Relation *view, const Reach *reach)
{
    const Statement *create = expansion_parse(planner, view->sql);
    Node *rows = create == NULL ? NULL : select_plan(planner, create->select, reach, NULL);
    if (rows == NULL)
        return NULL;
    Outputs outputs = {0};
    for (int i = 0; i < view->column_count; i++) {
        int column = find_view_column(view, create, rows, i);
        if (column < 0 || rows->plan.columns[column].type.id != view->columns[i].type.id) {
            error_set(planner->err, SQLSTATE_WRONG_STATE,
                      "view \"%s\" no longer matches the relations that it reads", view->name);
            error_hint(planner->err, "drop it and create it again");
            return NULL;
        }
        outputs_add(planner, &outputs, node_column(planner, rows, column), view->columns[i].name);
    }
    for (int i = rows->visible_count; i < rows->plan.column_count; i++)
        outputs_add(planner, &outputs, node_column(planner, rows, i), rows->plan.columns[i].name);
    Node *node = node_project(planner, rows, &outputs);
    node->visible_count = view->column_count;
    Nodes below = node_list(planner, rows);
    list_each (inner, &below)
        node->guards |= (*inner)->plan.kind == PLAN_JOIN;
    return node;
}

static Node *expand_view(Planner *planner, const Relation *view, const From *from,
                         const Reach *reach)
{
    Expansion expansion = {"view",
                           view->name,
                           view,
                           view->made_in_database,
                           view->made_in_schema,
                           from->name.position};
    expansion_note_relation(planner, view);
    if (!expansion_begin(planner, &expansion))
        return NULL;
    expansion.context.actor = admit_view_owner(planner, view);
    Node *node = plan_view_query(planner, view, carry_enclosure(planner, reach, NULL));
    expansion_end(planner, &expansion, node != NULL);
    return node;
}

/* A common table that is read with other properties than it was defined under is planned anew. */
static Node *plan_common(Planner *planner, const From *from, const Reach *definition,
                         const Reach *reach)
{
    int64_t ttl_us = definition->node->ttl_us;
    if (!source_options_ttl(&from->properties, &ttl_us, planner->err))
        return NULL;
    if (ttl_us == definition->node->ttl_us && find_enclosure(reach, definition) == NULL)
        return select_read_common_table(planner, definition);
    if (correlation_ids(planner, definition->node).count > 0) {
        refuse_feature("a source property on a WITH query that depends on an outer query",
                       from->name.position, planner->err);
        return NULL;
    }
    const Reach *home = carry_enclosure(planner, reach, definition->earlier);
    Select holder = {.common_tables = {(CommonTable *)definition->table, 1, 1}};
    return planner_charge(planner, REPLANNING_COST, from->name.position) &&
                   select_plan_common_tables(planner, &holder, &home)
               ? select_read_common_table(planner, home)
               : NULL;
}

static Node *plan_stored(Planner *planner, const Relation *relation, const From *from,
                         const Reach *reach)
{
    if ((relation->kind != RELATION_STREAM && relation->kind != RELATION_CHANGELOG) ||
        find_enclosure(reach, NULL) == NULL)
        return relation_plan(planner, relation, from);
    From item = *from;
    item.properties = inherit(planner, &from->properties, reach);
    return relation_plan(planner, relation, &item);
}

static Node *plan_subquery(Planner *planner, const From *from, const Reach *reach)
{
    correlation_hide_neighbours(planner, !from->lateral);
    Node *node = select_plan(planner, from->subquery, reach, NULL);
    correlation_hide_neighbours(planner, false);
    return node;
}

static bool name_item(Planner *planner, const From *from, Node *node, const Relation *relation,
                      Scope *scope)
{
    if (node == NULL ||
        !scope_init(planner, scope, node, from->name.name, &from->alias, from->name.position))
        return false;
    if (from->alias.name == NULL)
        scope->ranges.items[0].relation = relation;
    if (from->kind == FROM_RELATION)
        scope->ranges.items[0].source = relation;
    return true;
}

static bool plan_item(Planner *planner, const From *from, const Reach *reach, bool is_input,
                      Scope *scope);

static bool plan_over_input(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    Scope input;
    if (!plan_item(planner, from->input, reach, from->kind != FROM_PROCESSOR, &input))
        return false;
    if (from->kind == FROM_PROCESSOR)
        return name_item(planner, from, process_plan_item(planner, &input, from), NULL, scope);
    if ((from->kind == FROM_MATCH || from->kind == FROM_SESSION) &&
        correlation_ids(planner, input.node).count > 0)
        return refuse_feature("SESSION or MATCH_RECOGNIZE over rows that depend on an outer query",
                              from->name.position, planner->err);
    if (from->kind == FROM_MATCH)
        return name_item(planner, from, match_plan(planner, &input, from), NULL, scope);
    const Relation *relation = input.ranges.items[0].source;
    bool scans = relation != NULL && relation->kind != RELATION_VIEW;
    return name_item(planner, from, time_window_plan(planner, input.node, from, scans), relation,
                     scope);
}

static bool plan_join_or_function(Planner *planner, const From *from, const Reach *reach,
                                  bool is_input, Scope *scope)
{
    for (size_t i = 0; i < from->properties.count; i++)
        if (!is_input || strcmp(from->properties.items[i].name, "timestamp") != 0)
            return refuse_feature("a source property on a join or a function",
                                  from->properties.items[i].position, planner->err);
    if (from->kind == FROM_JOIN)
        return from_plan_join(planner, from, reach, scope);
    Outputs columns;
    return from_bind_function(planner, from, NULL, &columns) &&
           from_plan_function(planner, from, NULL, columns, false, scope);
}

static bool plan_item(Planner *planner, const From *from, const Reach *reach, bool is_input,
                      Scope *scope)
{
    if (from->input != NULL)
        return plan_over_input(planner, from, reach, scope);
    if (!check_properties(from, planner->err))
        return false;
    const Reach *common =
        from->kind == FROM_RELATION ? select_find_common_table(reach, &from->name) : NULL;
    const Relation *relation = NULL;
    if (from->kind == FROM_RELATION && common == NULL) {
        if ((relation = resolve_relation(planner->context, &from->name, planner->err)) == NULL ||
            (relation = admit_relation(planner, relation, from->name.position)) == NULL)
            return false;
        if (relation->kind != RELATION_VIEW)
            return name_item(planner, from, plan_stored(planner, relation, from, reach), relation,
                             scope);
    }
    if (from->kind == FROM_JOIN || from->kind == FROM_FUNCTION)
        return plan_join_or_function(planner, from, reach, is_input, scope);
    if (!enclose(planner, from, is_input, &reach))
        return false;
    if (from->kind == FROM_LINK)
        return link_plan(planner, from, reach, scope);
    Node *node = relation != NULL ? expand_view(planner, relation, from, reach)
                 : common != NULL ? plan_common(planner, from, common, reach)
                                  : plan_subquery(planner, from, reach);
    return node != NULL && source_options_ttl(&from->properties, &node->ttl_us, planner->err) &&
           name_item(planner, from, node, relation, scope);
}

bool from_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope)
{
    if (from != NULL)
        return plan_item(planner, from, reach, false, scope);
    *scope = (Scope){node_unit(planner)};
    return true;
}
