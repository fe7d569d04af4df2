#include "tests/sql/fixture.h"

#include "catalog/change.h"

PlanContext context;
Error err;
Relation created;
int created_time_column;

static Arena arena;
static Catalog *catalog;

static const Column system_columns[] = {{"name", {TYPE_VARCHAR}}, {"owner", {TYPE_VARCHAR}}};
static const TopicEntry letters_topic = {.name = "dead_letters"};
static const Relation system_relations[] = {
    {.name = "stores", .kind = RELATION_SYSTEM, system_columns, 2, .append_only = true},
    {.name = "dead_letters",
     .kind = RELATION_STREAM,
     system_columns,
     2,
     .append_only = true,
     .topic = &letters_topic},
};

static const Relation *find_system_relation(UNUSED void *unused, const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(system_relations); i++)
        if (strcmp(system_relations[i].name, name) == 0)
            return &system_relations[i];
    return NULL;
}

static void store_relation(void *argument)
{
    Relation *relation = argument;
    TopicEntry topic = {.store = snapshot_store(context.snapshot, LOCAL_STORE_NAME),
                        .owner = "admin",
                        .name = relation->name};
    ASSERT_OK(catalog_begin(catalog, &err));
    if (relation->kind != RELATION_MATERIALIZED_VIEW) {
        ASSERT_OK(catalog_put_topic(catalog, &topic, &err));
        relation->topic = &topic;
    }
    ASSERT_OK(catalog_add_relation(catalog, relation, &err));
    ASSERT_OK(catalog_commit(catalog, &err));
    relation->topic = NULL;
}

static void change_catalog(void (*change)(void *), void *argument)
{
    mailbox_call(catalog_mailbox(catalog), change, argument);
    snapshot_release(context.snapshot);
    context.snapshot = catalog_snapshot(catalog);
}

static void add_relation(Relation *relation, const Statement *create)
{
    relation->name = create->name.name;
    relation->owner = "admin";
    relation->sql = arena_text(&arena, create->text);
    ASSERT_OK(relation->schema = resolve_schema_of(&context, &create->name, &err));
    change_catalog(store_relation, relation);
}

static void define(const char *sql)
{
    const Statement *create = parse_one(sql);
    Column *columns = ARENA_ARRAY(&arena, Column, create->columns.count);
    for (size_t i = 0; i < create->columns.count; i++)
        columns[i] = create->columns.items[i].column;
    bool keyed = create->object == OBJECT_CHANGELOG;
    Relation relation = {.kind = keyed ? RELATION_CHANGELOG : RELATION_STREAM,
                         .columns = columns,
                         .column_count = (int)create->columns.count,
                         .keyed = keyed,
                         .append_only = !keyed,
                         .properties = create->properties};
    if (keyed)
        ASSERT_OK(resolve_columns(&relation, &create->key, &arena, &relation.key_columns,
                                  &relation.key_count, &err));
    add_relation(&relation, create);
}

const Plan *create_as(const char *sql)
{
    must_plan(sql);
    Relation relation = created;
    if (created_time_column >= 0)
        properties_set(&relation.properties, &arena, "timestamp",
                       relation.columns[created_time_column].name);
    add_relation(&relation, parse_one(sql));
    return must_plan(sql);
}

static void store_index(void *index)
{
    ASSERT_OK(catalog_begin(catalog, &err));
    ASSERT_OK(catalog_add_index(catalog, index, &err));
    ASSERT_OK(catalog_commit(catalog, &err));
}

void create_index(const char *relation, const int *columns, int column_count)
{
    RelationIndex index = {.name = "ix", .columns = columns, .column_count = column_count};
    ASSERT_OK(index.relation = resolve_relation(&context, &(Name){.name = relation}, &err));
    change_catalog(store_index, &index);
}

static void set_up(void)
{
    ASSERT_OK(catalog = catalog_open(test_folder(), &err));
    context = (PlanContext){catalog_snapshot(catalog),
                            "millrace",
                            "public",
                            .find_system_relation = find_system_relation,
                            .allows_parameters = true,
                            .arena = &arena};
    define(
        "CREATE STREAM clicks (ts TIMESTAMP, page VARCHAR, ms BIGINT) WITH ('timestamp' = 'ts')");
    define("CREATE STREAM events (id INTEGER, at BIGINT, note VARCHAR(3))");
    define("CREATE CHANGELOG users (name VARCHAR, id BIGINT PRIMARY KEY, age INTEGER)");
    create_as("CREATE MATERIALIZED VIEW pages AS "
              "SELECT page, count(*) AS n, max(ts) AS seen FROM clicks GROUP BY page");
}

static void tear_down(void)
{
    snapshot_release(context.snapshot);
    catalog_close(catalog);
    arena_deinit(&arena);
}

TCase *fixture_case(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 30);
    return tests;
}

const Statement *parse_one(const char *sql)
{
    Statements statements;
    ck_assert_msg(parse_script(slice_of(sql), &arena, &statements, &err), "%.200s: %s", sql,
                  err.message);
    ck_assert_uint_eq(statements.count, 1);
    return statements.items[0];
}

static bool expr_is_sound(const Expr *expr, const PlanNode *input)
{
    bool sound = expr->type.id != TYPE_UNKNOWN;
    if (expr->kind == EXPR_COLUMN)
        sound = input != NULL && expr->index < input->column_count &&
                input->columns[expr->index].type.id == expr->type.id;
    for (int i = 0; i < expr->arg_count; i++)
        sound = sound && expr_is_sound(expr->args[i], input);
    return sound;
}

static bool node_is_sound(const PlanNode *node)
{
    if ((node->input == NULL) != (node->kind < PLAN_FILTER))
        return false;
    bool sound = node->identity != NULL || node->kind < PLAN_UPSERT;
    for (const PlanNode *below = node->input; below != NULL; below = below->input)
        if (node->identity != NULL && below->identity != NULL)
            sound &= strcmp(node->identity, below->identity) != 0;
    for (int i = 0; i < node->key_count; i++)
        sound &= node->key_columns[i] >= 0 && node->key_columns[i] < node->column_count;
    if (node->kind == PLAN_FILTER)
        sound &= expr_is_sound(node->predicate, node->input);
    if (node->kind == PLAN_FILTER || node->kind == PLAN_SORT || node->kind == PLAN_UPSERT)
        sound &= node->column_count == node->input->column_count;
    for (int i = 0; node->kind == PLAN_PROJECT && i < node->column_count; i++)
        sound &= expr_is_sound(node->projections[i], node->input) &&
                 node->projections[i]->type.id == node->columns[i].type.id;
    for (int i = 0; node->kind == PLAN_VALUES && i < node->values.row_count * node->column_count;
         i++)
        sound &= expr_is_sound(node->values.cells[i], NULL) &&
                 node->values.cells[i]->type.id == node->columns[i % node->column_count].type.id;
    for (int i = 0; node->kind == PLAN_AGGREGATE && i < node->aggregate.key_count; i++)
        sound &= node->columns[i].type.id == node->input->columns[i].type.id;
    return sound && (node->input == NULL || node_is_sound(node->input)) &&
           (node->right == NULL || node_is_sound(node->right));
}

static const Plan *plan_statement(const Statement *statement)
{
    if (statement->kind == STATEMENT_SELECT)
        return plan_select(&context, statement->select, &err);
    if (statement->kind == STATEMENT_CREATE_RELATION_AS) {
        created = (Relation){0};
        return plan_create_as(&context, statement, strcmp(statement->name.name, "hole") == 0,
                              &created, &created_time_column, &err);
    }
    error_set(&err, SQLSTATE_WRONG_OBJECT, "the statement has no plan");
    bool writes = statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_UPDATE ||
                  statement->kind == STATEMENT_DELETE;
    const Relation *sink = writes ? resolve_relation(&context, &statement->name, &err) : NULL;
    const WritePlan *write =
        sink == NULL ? NULL : plan_modification(&context, statement, sink, false, &err);
    return write == NULL ? NULL : write->plan;
}

const Plan *try_plan(const char *sql)
{
    Statements statements;
    if (!parse_script(slice_of(sql), &arena, &statements, &err) || statements.count == 0)
        return NULL;
    const Plan *plan = plan_statement(statements.items[0]);
    ck_assert_msg(plan == NULL || node_is_sound(plan->root), "unsound plan for %.300s", sql);
    return plan;
}

const Plan *must_plan(const char *sql)
{
    const Plan *plan = try_plan(sql);
    ck_assert_msg(plan != NULL, "%.300s: %s", sql, err.message);
    return plan;
}

void check_refusal(const Refusal *refusal)
{
    int before = (int)strcspn(refusal->sql, "?");
    bool marked = refusal->sql[before] != '\0';
    char *sql =
        arena_printf(&arena, "%.*s%s", before, refusal->sql, refusal->sql + before + marked);
    ck_assert_msg(try_plan(sql) == NULL, "%.300s was accepted", sql);
    ck_assert_msg(error_is(&err, refusal->sqlstate) && (!marked || err.position == before + 1) &&
                      (strstr(err.message, refusal->words) || strstr(err.hint, refusal->words)),
                  "%.300s: %s at %d: %s (%s)", refusal->sql, err.sqlstate, err.position,
                  err.message, err.hint);
}

const char *shape_of(const Plan *plan)
{
    Lines lines = plan_explain(plan, &arena);
    const char *shape = "";
    for (size_t i = 1; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " ");
        if (!slice_starts_with(slice_of(line), slice_of("state:")))
            shape = arena_printf(&arena, "%s%s%s", shape, i > 1 ? " < " : "", line);
    }
    return shape;
}
