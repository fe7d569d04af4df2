/* sys.query_relations: what each query reads and writes, by id. */
#include "commands/tables.h"

static const Column columns[] = {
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

static bool fill(Filling *filling, Error *err UNUSED)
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

const SystemTable query_relations_table = {SYSTEM_RELATION("query_relations", columns), fill};
