/* sys.query_relations and view_relations: what each query and plain view reads and writes. */
#include "commands/tables.h"

static const Column query_columns[] = {
    {"query_id", {TYPE_VARCHAR}},
    {"relation_id", {TYPE_BIGINT}},
    {"direction", {TYPE_VARCHAR}},
};

static void put_row(Filling *filling, const QueryEntry *query, int64_t relation_id,
                    const char *direction)
{
    put_text(filling, query->id);
    put_integer(filling, relation_id);
    put_text(filling, direction);
}

static bool fill_queries(Filling *filling, Error *err UNUSED)
{
    for (size_t i = 0; i < filling->snapshot->queries.count; i++) {
        const QueryEntry *query = filling->snapshot->queries.items[i];
        if (query->internal || !filling_shows(filling, SECURABLE_QUERY, query))
            continue;
        for (int source = 0; source < query->source_count; source++)
            put_row(filling, query, query->source_ids[source], "source");
        for (int sink = 0; sink < query_sink_count(query); sink++)
            put_row(filling, query, query_sink_id(query, sink), "sink");
    }
    return true;
}

static const Column view_columns[] = {
    {"view_id", {TYPE_BIGINT}},
    {"relation_id", {TYPE_BIGINT}},
};

static bool fill_views(Filling *filling, Error *err UNUSED)
{
    for (size_t i = 0; i < filling->snapshot->relations.count; i++) {
        const Relation *view = filling->snapshot->relations.items[i];
        if (view->kind != RELATION_VIEW || !filling_shows(filling, SECURABLE_RELATION, view))
            continue;
        for (size_t used = 0; used < view->uses.relations.count; used++) {
            put_integer(filling, view->id);
            put_integer(filling, view->uses.relations.items[used]);
        }
    }
    return true;
}

const SystemTable view_relations_table = {SYSTEM_RELATION("view_relations", view_columns),
                                          fill_views};
const SystemTable query_relations_table = {SYSTEM_RELATION("query_relations", query_columns),
                                           fill_queries};
