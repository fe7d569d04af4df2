#include "runtime/inspect.h"

#include "runtime/checkpoint_record.h"
#include "runtime/commit.h"
#include "state/state_load.h"
#include "stores/kafka/sink/ledger.h"
#include "stores/log/inspect.h"

static void inspect_topics(Inspection *inspection, const CatalogSnapshot *snapshot)
{
    List(TopicSpec) specs = {0};
    for (size_t i = 0; i <= snapshot->topics.count; i++) {
        const TopicEntry *topic = i == 0 ? snapshot->dead_letters : snapshot->topics.items[i - 1];
        TopicSpec spec = {.id = topic->id, .name = topic->name, .properties = &topic->properties};
        if (topic->store->id == snapshot->dead_letters->store->id)
            list_push_in(inspection->arena, &specs, spec);
    }
    log_inspect(inspection, specs.items, specs.count);
}

static void inspect_state(Inspection *inspection, const char *folder, const Recovery *recovery,
                          const QueryEntry *query)
{
    const char *id = query->first_id ?: query->id;
    const StateTableList none = {0};
    StateLoad *load = state_load_begin(recovery_state_files(recovery, id),
                                       arena_printf(inspection->arena, "%s/%s", folder, id), &none);
    for (size_t count; (count = state_load_next(load)) > 0;)
        for (size_t frame = 0; frame < count; frame++)
            state_load_read(load, frame);
    Error err;
    if (state_load_end(load, &err))
        return;
    error_prefix(&err, "the state of %s \"%s\"", query->internal ? "table" : "query", query->name);
    inspection_fault(inspection, &err);
}

static void inspect_checkpoints(Inspection *inspection, const CatalogSnapshot *snapshot)
{
    const char *folder = arena_printf(inspection->arena, CHECKPOINT_FOLDER, inspection->data_dir);
    const char *path = arena_printf(inspection->arena, "%s/" COMMIT_LOG_NAME, folder);
    Recovery recovery = {0};
    if (inspection_finds(inspection, path,
                         inspection->stopped_cleanly || snapshot->queries.count > 0) &&
        inspect_commit_log(inspection, path, recovery_add_commit, &recovery))
        list_each (query, &snapshot->queries)
            if ((*query)->state != QUERY_TERMINATED)
                inspect_state(inspection, folder, &recovery, *query);
    recovery_deinit(&recovery);
}

static bool accept_frame(void *context UNUSED, Slice payload UNUSED, Error *err UNUSED)
{
    return true;
}

void runtime_inspect(Inspection *inspection, const CatalogSnapshot *snapshot)
{
    inspect_topics(inspection, snapshot);
    inspect_checkpoints(inspection, snapshot);
    list_each (store, &snapshot->stores) {
        char *path = ledger_path(inspection->data_dir, (*store)->id);
        if (inspection_finds(inspection, path, false))
            inspect_commit_log(inspection, path, accept_frame, NULL);
        free(path);
    }
}
