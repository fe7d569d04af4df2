/* /api/v1/queries, and the paths under it. */
#include "commands/queries.h"
#include "server/http/endpoints.h"
#include "server/http/lookup.h"
#include "server/http/report.h"
#include "server/http/routes.h"

#include <bsd/stdlib.h>

static void answer_list(Request *request, json_t *results)
{
    lookup_answer_json(request, json_array_get(results, 0));
}

bool handle_list_queries(Request *request)
{
    const char *all = request_parameter(request, "all") ?: "false";
    if (strcmp(all, "true") == 0)
        return lookup_start(request, "SELECT * FROM sys.queries ORDER BY name, version",
                            answer_list);
    if (strcmp(all, "false") == 0)
        return lookup_start(
            request, "SELECT * FROM sys.queries WHERE state <> 'TERMINATED' ORDER BY name, version",
            answer_list);
    Error err;
    error_set(&err, SQLSTATE_INVALID_PARAMETER_VALUE, "parameter \"all\" must be true or false");
    return request_fail(request, &err);
}

/* NULL on failure. A name that has a colon in it wins over a name and a version. */
static const char *find_id(Request *request, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(request->http->clients->services.catalog);
    const char *name = request->argument, *colon = strrchr(name, ':');
    Statement named = {.kind = STATEMENT_DESCRIBE, .name.name = name};
    if (colon != NULL && snapshot_query_by_name(snapshot, name, 0) == NULL)
        named.version = (int)strtonum(colon + 1, 1, INT32_MAX, NULL);
    if (named.version > 0)
        named.name.name = arena_text(&request->arena, (Slice){name, (size_t)(colon - name)});
    const QueryEntry *query = resolve_query(snapshot, &named, err);
    const char *id = query == NULL ? NULL : arena_strdup(&request->arena, query->id);
    snapshot_release(snapshot);
    return id;
}

/* The first result is that of the route's statement. */
static void answer_query(Request *request, json_t *results)
{
    static const char *const parts[] = {"nodes", "edges", "events"};
    json_t *query = json_array_get(json_array_get(results, 1), 0);
    if (query == NULL) { /* It has passed to another owner meanwhile. */
        Error err;
        error_set(&err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for the query");
        request_fail(request, &err);
        return;
    }
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        json_object_set(query, parts[i], json_array_get(results, i + 2));
    lookup_answer_json(request, query);
}

bool handle_query(Request *request)
{
    Error err;
    const char *id = find_id(request, &err);
    if (id == NULL)
        return request_fail(request, &err);
    const char *sql = arena_printf(&request->arena,
                                   "%1$s QUERY \"%2$s\";"
                                   "SELECT * FROM sys.queries WHERE id = '%2$s';"
                                   "SELECT * FROM sys.query_nodes WHERE query_id = '%2$s';"
                                   "SELECT * FROM sys.query_edges WHERE query_id = '%2$s';"
                                   "SELECT * FROM sys.query_events WHERE query_id = '%2$s'",
                                   request->route->statement, id);
    return lookup_start(request, sql, answer_query);
}
