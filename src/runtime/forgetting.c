#include "runtime/forgetting.h"

#include "catalog/change.h"
#include "runtime/query.h"

#define MOST_TERMINATED_QUERIES 1000

/* A terminated query may still owe its last output to a store that is away. One whose view is being
 * dropped has yet to delete its files. */
static bool is_spent(const Query *query)
{
    return query->state == QUERY_TERMINATED && query->view_id == 0 && !query_is_dirty(query) &&
           query->phase == PHASE_IDLE;
}

typedef struct Candidates {
    Runtime *runtime;
    QueryIds ids;
} Candidates;

static void spare_unspent(void *context)
{
    Candidates *candidates = context;
    list_each (query, &candidates->runtime->queries)
        for (size_t i = is_spent(*query) ? 0 : candidates->ids.count; i-- > 0;)
            if (strcmp(candidates->ids.items[i], (*query)->id) == 0)
                list_remove(&candidates->ids, i);
}

bool forgetting_remove_entries(Runtime *runtime, Error *err)
{
    Candidates candidates = {runtime};
    if (!catalog_old_queries(runtime->catalog, MOST_TERMINATED_QUERIES, &candidates.ids, err))
        return false;
    if (candidates.ids.count > 0)
        mailbox_call(runtime->mailbox, spare_unspent, &candidates);
    list_each (id, &candidates.ids)
        if (!catalog_remove_query(runtime->catalog, *id, err))
            return false;
    return true;
}

void forgetting_release_queries(Runtime *runtime, const CatalogSnapshot *snapshot)
{
    for (size_t i = runtime->queries.count; i-- > 0;) {
        Query *query = runtime->queries.items[i];
        if (!is_spent(query) || snapshot_query_by_id(snapshot, query->id) != NULL)
            continue;
        pthread_mutex_lock(&runtime->status_lock);
        list_remove(&runtime->queries, i);
        pthread_mutex_unlock(&runtime->status_lock);
        query_release(query);
    }
}
