#include "commands/staleness.h"

#include "commands/relations.h"
#include "commands/session_state.h"

typedef struct Search {
    Runtime *runtime;
    const CatalogSnapshot *snapshot;
    Arena arena;
    CatalogIds reached; /* Relations, nearest first. */
} Search;

static void reach(Search *search, int64_t relation_id)
{
    if (!catalog_ids_hold(&search->reached, relation_id))
        list_push_in(&search->arena, &search->reached, relation_id);
}

/* A topic whose writer was terminated is simply at its end. */
static bool maintains(const Search *search, const QueryEntry *query, const Relation *relation)
{
    if (query->replaced || query->internal)
        return false;
    if (relation->topic == NULL || query->state == QUERY_TERMINATED)
        return relation->topic == NULL && query->sink_id == relation->id;
    for (int i = 0; i < query_sink_count(query); i++)
        if (snapshot_relation_by_id(search->snapshot, query_sink_id(query, i))->topic ==
            relation->topic)
            return true;
    return false;
}

/* The nearest query upstream that is halted, or NULL. */
static const QueryEntry *find_halted(Search *search, int64_t relation_id, QueryStatus *status)
{
    const CatalogSnapshot *snapshot = search->snapshot;
    search->reached.count = 0;
    reach(search, relation_id);
    for (size_t at = 0; at < search->reached.count; at++) {
        const Relation *relation = snapshot_relation_by_id(snapshot, search->reached.items[at]);
        for (size_t i = 0; relation != NULL && i < snapshot->queries.count; i++) {
            const QueryEntry *query = snapshot->queries.items[i];
            if (!maintains(search, query, relation))
                continue;
            runtime_query_status(search->runtime, query, &search->arena, status);
            if (status->state == QUERY_COMPLETED)
                continue;
            if (status->state != QUERY_NEW && status->state != QUERY_RUNNING)
                return query;
            for (int j = 0; j < query->source_count; j++)
                reach(search, query->source_ids[j]);
        }
    }
    return NULL;
}

/* A query's error may quote a record. */
static bool may_see(const Session *session, const CatalogSnapshot *snapshot,
                    const QueryEntry *query, Arena *arena)
{
    return actor_sees(actor_create(snapshot, session_role(session), NULL, arena),
                      securable_of(SECURABLE_QUERY, query));
}

static void warn_of(Session *session, Search *search, const Relation *relation)
{
    QueryStatus status;
    const QueryEntry *query = find_halted(search, relation->id, &status);
    if (query == NULL)
        return;
    Error warning;
    error_format(&warning, SQLSTATE_WARNING,
                 "%s \"%s\" is not being maintained: query \"%s\" is %s", relation_noun(relation),
                 relation->name, query->name, query_state_name(status.state));
    if (status.error != NULL && may_see(session, search->snapshot, query, &search->arena))
        error_format_detail(&warning, "%s", status.error);
    session_notify(session, SEVERITY_WARNING, &warning);
}

void staleness_warn(Session *session, const Scans *scans, bool refuses_stale_views)
{
    Search search = {session->services->runtime, catalog_snapshot(session->services->catalog)};
    Relations read = scans_relations(scans, &search.arena);
    for (size_t i = 0; i < read.count; i++) {
        const Relation *relation = read.items[i];
        bool is_view =
            relation->kind == RELATION_MATERIALIZED_VIEW || relation->kind == RELATION_TABLE;
        if (relation->schema != NULL && !(is_view && refuses_stale_views))
            warn_of(session, &search, relation);
    }
    arena_deinit(&search.arena);
    snapshot_release(search.snapshot);
}

void staleness_warn_of_errored(Session *session)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(session->services->catalog);
    Arena arena = {0};
    list_each (query, &snapshot->queries) {
        if ((*query)->state == QUERY_TERMINATED)
            continue;
        QueryStatus status;
        runtime_query_status(session->services->runtime, *query, &arena, &status);
        if (status.state == QUERY_ERRORED && may_see(session, snapshot, *query, &arena)) {
            Error warning;
            error_format(&warning, SQLSTATE_WARNING, "query \"%s\" is ERRORED, and was not flushed",
                         (*query)->name);
            error_format_detail(&warning, "%s", status.error);
            session_notify(session, SEVERITY_WARNING, &warning);
        }
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    snapshot_release(snapshot);
}
