#include "catalog/change.h"
#include "catalog/database.h"
#include "tests/support/support.h"

static Catalog *catalog;
static const CatalogSnapshot *snapshot;
static Error err;

static void refresh(void)
{
    snapshot_release(snapshot);
    snapshot = catalog_snapshot(catalog);
}

/* Nothing is posted to the real catalog thread, so the test may stand in for it. */
static void open_catalog(void)
{
    thread_adopt(THREAD_CATALOG);
    ASSERT_OK(catalog = catalog_open(test_folder(), &err));
    refresh();
}

static void close_catalog(void)
{
    if (catalog != NULL)
        catalog_close(catalog);
    snapshot_release(snapshot);
    catalog = NULL;
    snapshot = NULL;
}

static void reopen(void)
{
    close_catalog();
    open_catalog();
}

static void begin(void)
{
    ASSERT_OK(catalog_begin(catalog, &err));
}

static void commit(void)
{
    ASSERT_OK(catalog_commit(catalog, &err));
    refresh();
}

static const SchemaEntry *public_schema(void)
{
    return snapshot_schema(snapshot, snapshot_database(snapshot, "millrace"), "public");
}

static int64_t add_view(const char *name)
{
    Relation view = {.schema = public_schema(),
                     .name = name,
                     .owner = "admin",
                     .kind = RELATION_MATERIALIZED_VIEW,
                     .sql = ""};
    ASSERT_OK(catalog_add_relation(catalog, &view, &err));
    return view.id;
}

static QueryEntry add_query(const char *name, int version)
{
    static const int64_t sources[] = {7, INT64_C(1) << 40};
    QueryEntry query = {.name = name,
                        .version = version,
                        .owner = "admin",
                        .sql = "INSERT INTO b SELECT * FROM a",
                        .database = "millrace",
                        .schema = "public",
                        .time_zone = "UTC",
                        .source_ids = sources,
                        .source_count = 2,
                        .sink_id = 9};
    begin();
    ASSERT_OK(catalog_add_query(catalog, &query, &err));
    commit();
    return query;
}

static const QueryEntry *report(const char *id, int64_t run, QueryState state, const char *error)
{
    ASSERT_OK(catalog_report_query(catalog, id, run, state, error, &err));
    refresh();
    return snapshot_query_by_id(snapshot, id);
}

/* Changes the file behind the catalog's back, then expects it to be refused. */
static void assert_refused_after(const char *sql, const char *sqlstate)
{
    close_catalog();
    char *path = memory_printf("%s/catalog.db", test_folder());
    sqlite3 *database = database_open(path, &err);
    ASSERT_OK(database != NULL && database_run_script(database, sql, &err));
    sqlite3_close(database);
    free(path);
    ASSERT_FAILS(catalog_open(test_folder(), &err), sqlstate);
}

START_TEST(new_catalog_has_its_defaults)
{
    ck_assert_ptr_nonnull(public_schema());
    ck_assert_str_eq(snapshot_store(snapshot, "local")->type, "LOCAL");
    ck_assert_ptr_eq(snapshot->dead_letters->store, snapshot_store(snapshot, "local"));
    ck_assert_int_eq(snapshot->topics.count, 0);
}

START_TEST(relation_survives_a_restart)
{
    static const Column columns[] = {{"price", {TYPE_DECIMAL, true, 10, 2}},
                                     {"caf\xc3\xa9 \"x\"", {TYPE_VARCHAR}, .not_null = true}};
    Property property = {"timestamp", "it's"};
    TopicEntry topic = {.store = snapshot_store(snapshot, "local"), .name = "t", .owner = "admin"};
    Relation added = {.schema = public_schema(),
                      .name = "prices",
                      .owner = "admin",
                      .kind = RELATION_CHANGELOG,
                      .columns = columns,
                      .column_count = 2,
                      .keyed = true,
                      .key_columns = (int[]){1},
                      .key_count = 1,
                      .topic = &topic,
                      .properties = {&property, 1},
                      .sql = "CREATE"};
    begin();
    ASSERT_OK(catalog_put_topic(catalog, &topic, &err));
    ASSERT_OK(catalog_add_relation(catalog, &added, &err));
    commit();
    reopen();

    const Relation *found = snapshot_relation(snapshot, public_schema(), "prices");
    ck_assert_ptr_eq(found, snapshot_relation_by_id(snapshot, added.id));
    ck_assert_int_eq(found->kind, RELATION_CHANGELOG);
    ck_assert(found->columns[0].type.modified && found->columns[0].type.scale == 2);
    ck_assert(!found->columns[1].type.modified && found->columns[1].not_null);
    ck_assert_str_eq(found->columns[1].name, columns[1].name);
    ck_assert(found->keyed && found->key_count == 1 && found->key_columns[0] == 1);
    ck_assert_str_eq(properties_text(&found->properties, "timestamp", ""), "it's");
    ck_assert_ptr_eq(found->topic,
                     snapshot_topic(snapshot, snapshot_store(snapshot, "local"), "t"));
    ck_assert_int_ne(found->topic->id, snapshot->dead_letters->id);
}

START_TEST(index_follows_its_relation_through_an_update)
{
    static const Column columns[] = {{"a", {TYPE_BIGINT}}, {"b", {TYPE_VARCHAR}}};
    Relation view = {.schema = public_schema(),
                     .name = "v",
                     .owner = "admin",
                     .kind = RELATION_MATERIALIZED_VIEW,
                     .columns = columns,
                     .column_count = 2,
                     .sql = "CREATE"};
    RelationIndex index = {.relation = &view, .name = "ix", (int[]){1}, 1};
    begin();
    ASSERT_OK(catalog_add_relation(catalog, &view, &err));
    ASSERT_OK(catalog_add_index(catalog, &index, &err));
    commit();

    view.column_descriptions = (const char *[]){NULL, "second"};
    view.uses.functions = (CatalogIds){(int64_t[]){7}, 1};
    begin();
    ASSERT_OK(catalog_update_relation(catalog, &view, &err));
    const CatalogSnapshot *preview = catalog_preview(catalog, &err);
    ck_assert_ptr_nonnull(snapshot_relation_by_id(preview, view.id)->column_descriptions);
    ck_assert_ptr_null(snapshot_relation_by_id(snapshot, view.id)->column_descriptions);
    snapshot_release(preview);
    commit();

    const Relation *found = snapshot_index(snapshot, public_schema(), "ix")->relation;
    ck_assert_ptr_eq(found, snapshot_relation_by_id(snapshot, view.id));
    ck_assert_ptr_null(found->column_descriptions[0]);
    ck_assert_str_eq(found->column_descriptions[1], "second");
    ck_assert(catalog_ids_hold(&found->uses.functions, 7));
}

START_TEST(change_shows_whole_or_not_at_all)
{
    begin();
    add_view("rolled_back");
    ASSERT_FAILS(catalog_remove_schema(catalog, public_schema()->id, &err), SQLSTATE_INTERNAL);
    catalog_rollback(catalog);
    begin();
    add_view("kept");
    commit();
    begin();
    add_view("never_committed");
    reopen();
    ck_assert_int_eq(snapshot->relations.count, 1);
    ck_assert_str_eq(snapshot->relations.items[0]->name, "kept");
}

START_TEST(old_snapshot_keeps_what_was_dropped)
{
    begin();
    int64_t id = add_view("v");
    commit();
    const CatalogSnapshot *old = snapshot_retain(snapshot);
    begin();
    ASSERT_OK(catalog_remove_relation(catalog, id, &err));
    ck_assert_int_gt(add_view("v"), id);
    commit();
    ck_assert_ptr_null(snapshot_relation_by_id(snapshot, id));
    ck_assert_uint_gt(snapshot->version, old->version);
    ck_assert_str_eq(snapshot_relation_by_id(old, id)->schema->database->name, "millrace");
    snapshot_release(old);
}

#define NAME_COUNT 200

static void assert_holds(const int64_t *ids)
{
    size_t count = 0;
    for (int i = 0; i < NAME_COUNT; i++) {
        char *name = memory_printf("v%d", i);
        const Relation *found = snapshot_relation(snapshot, public_schema(), name);
        ck_assert_int_eq(found == NULL ? 0 : found->id, ids[i]);
        ck_assert_ptr_eq(snapshot_relation_by_id(snapshot, ids[i]), found);
        count += found != NULL;
        free(name);
    }
    ck_assert_int_eq(snapshot->relations.count, count);
}

START_TEST(snapshots_follow_random_changes)
{
    int64_t ids[NAME_COUNT] = {0};
    uint64_t seed = 1;
    for (int change = 0; change < 30; change++) {
        begin();
        for (uint64_t steps = test_random(&seed, 60); steps > 0; steps--) {
            int i = (int)test_random(&seed, NAME_COUNT);
            char *name = memory_printf("v%d", i);
            if (ids[i] != 0)
                ASSERT_OK(catalog_remove_relation(catalog, ids[i], &err));
            ids[i] = ids[i] != 0 ? 0 : add_view(name);
            free(name);
        }
        commit();
        assert_holds(ids);
    }
    reopen();
    assert_holds(ids);
}

START_TEST(name_alone_finds_the_latest_version)
{
    QueryEntry first = add_query("q", 1), second = add_query("q", 2);
    report(first.id, 0, QUERY_RUNNING, NULL);
    ck_assert_str_eq(snapshot_query_by_name(snapshot, "q", 0)->id, second.id);
    ck_assert_str_eq(snapshot_query_by_name(snapshot, "q", 1)->id, first.id);
    ck_assert_ptr_null(snapshot_query_by_name(snapshot, "q", 3));
    ck_assert_int_eq(snapshot_query_by_id(snapshot, first.id)->source_ids[1], first.source_ids[1]);
}

START_TEST(statement_overtakes_a_report)
{
    QueryEntry query = add_query("q", 1);
    uint64_t version = snapshot->version;
    ck_assert_str_eq(report(query.id, 0, QUERY_RESTARTING, "disk full")->error, "disk full");
    ck_assert_int_eq(report(query.id, 0, QUERY_RUNNING, NULL)->restarts, 1);
    ck_assert_uint_eq(snapshot->version, version);

    begin();
    ASSERT_OK(catalog_control_query(catalog, query.id, QUERY_RUNNING, TRIGGER_STOP, "stop", &err));
    commit();
    const QueryEntry *stopped = report(query.id, 0, QUERY_ERRORED, "stale");
    ck_assert(stopped->state == QUERY_STOPPED && stopped->intended_state == QUERY_STOPPED);
    ck_assert(stopped->run == 1 && stopped->error == NULL);
}

START_TEST(only_the_latest_events_are_kept)
{
    QueryEntry noisy = add_query("noisy", 1), quiet = add_query("quiet", 1);
    begin();
    for (int i = 0; i < MAX_EVENTS_PER_QUERY; i++)
        ASSERT_OK(
            catalog_control_query(catalog, noisy.id, QUERY_RUNNING, TRIGGER_RESTART, "", &err));
    commit();
    report(noisy.id, MAX_EVENTS_PER_QUERY, QUERY_ERRORED, "last");

    Arena arena = {0};
    QueryEvents events = {0};
    ASSERT_OK(catalog_query_events(catalog, noisy.id, &arena, &events, &err));
    ck_assert_int_eq(events.count, MAX_EVENTS_PER_QUERY);
    ck_assert_str_eq(events.items[events.count - 1].message, "last");
    ASSERT_OK(catalog_query_events(catalog, quiet.id, &arena, &events, &err));
    ck_assert_ptr_null(events.items[events.count - 1].from_state);
    arena_deinit(&arena);
}

START_TEST(newer_catalog_is_refused)
{
    assert_refused_after("PRAGMA user_version = 1000", SQLSTATE_NOT_SUPPORTED);
}

START_TEST(damaged_row_is_refused)
{
    assert_refused_after("UPDATE stores SET properties = '[1'", SQLSTATE_DATA_CORRUPTED);
}

int main(void)
{
    Suite *suite = suite_create("catalog");
    TCase *tests = tcase_create("catalog");
    tcase_set_timeout(tests, 60);
    tcase_add_checked_fixture(tests, open_catalog, close_catalog);
    tcase_add_test(tests, new_catalog_has_its_defaults);
    tcase_add_test(tests, relation_survives_a_restart);
    tcase_add_test(tests, index_follows_its_relation_through_an_update);
    tcase_add_test(tests, change_shows_whole_or_not_at_all);
    tcase_add_test(tests, old_snapshot_keeps_what_was_dropped);
    tcase_add_test(tests, snapshots_follow_random_changes);
    tcase_add_test(tests, name_alone_finds_the_latest_version);
    tcase_add_test(tests, statement_overtakes_a_report);
    tcase_add_test(tests, only_the_latest_events_are_kept);
    tcase_add_test(tests, newer_catalog_is_refused);
    tcase_add_test(tests, damaged_row_is_refused);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
