#include "sql/relational/remote_table.h"

#include "sql/node.h"

bool statement_creates_remote_table(const Statement *create)
{
    const char *store = properties_text(&create->properties, "store", LOCAL_STORE_NAME);
    return create->object == OBJECT_TABLE && strcmp(store, LOCAL_STORE_NAME) != 0;
}

static bool is_row_for_row(const PlanNode *node)
{
    return node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT;
}

const PlanNode *remote_side_scan(const PlanNode *side)
{
    while (is_row_for_row(side))
        side = side->input;
    return side->kind == PLAN_SCAN_REMOTE ? side : NULL;
}

int remote_side_source(const PlanNode *side, int column)
{
    for (; column >= 0 && is_row_for_row(side); side = side->input)
        if (side->kind == PLAN_PROJECT)
            column = expr_source_column(side->projections[column]);
    return column;
}

bool remote_table_check_properties(const Relation *relation, const From *from, Error *err)
{
    static const PropertySpec *const tables[] = {lookup_properties, NULL};
    list_each (property, &from->properties)
        if (relation->kind != RELATION_REMOTE_TABLE &&
            property_spec_find(tables, property->name) != NULL)
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "property \"%s\" applies only to a table in another database",
                             property->name);
    return true;
}

/* Either may be NULL. */
static bool check_read(Planner *planner, const PlanNode *side, const PlanNode *reader)
{
    const PlanNode *scan = side == NULL ? NULL : remote_side_scan(side);
    if (scan == NULL)
        return true;
    const Relation *table = scan->scan.relation;
    planner_fail(planner, planner->outermost->position, SQLSTATE_NOT_SUPPORTED,
                 "reading table \"%s\" of store \"%s\" other than by a look-up is not supported",
                 table->name, table->topic->store->name);
    if (reader != NULL && reader->kind == PLAN_JOIN &&
        (((const Node *)reader->input)->reads_view || !reader->input->append_only))
        error_detail(planner->err, "the other side is a view, or has rows that can change");
    return error_hint(planner->err, "use JOIN or LEFT JOIN from a stream, with an equality on a "
                                    "column of the table as it is");
}

Node *remote_tables_check(Planner *planner, Node *root)
{
    if (root == NULL)
        return NULL;
    Nodes nodes = node_list(planner, root);
    list_each (item, &nodes) {
        const PlanNode *node = &(*item)->plan;
        bool looks_up = node->kind == PLAN_JOIN && node->join.timing == JOIN_LOOKUP;
        if (!is_row_for_row(node) && !(check_read(planner, node->input, node) &&
                                       (looks_up || check_read(planner, node->right, node))))
            return NULL;
    }
    return check_read(planner, &root->plan, NULL) ? root : NULL;
}
