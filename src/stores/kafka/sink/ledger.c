/* Each frame is a JSON object:
 *
 *     {"settled": id, "delivered": entries, "pending": id, "carried": entries}
 *
 * Entries map "<writer>/<topic>" to [checkpoint, its time, the run that sent it]. "delivered" has
 * those that changed since the frame before; "carried", those of the pending transaction. */
#include "stores/kafka/sink/ledger.h"

#include "base/log.h"
#include "state/commit_log.h"

#include <inttypes.h>
#include <jansson.h>

#define FOLDER "%s/kafka"
/* When the log has grown by this much, one frame replaces it. */
#define MOST_GROWTH ((int64_t)MIB)

struct Ledger {
    CommitLog *log;
    int64_t replace_at_size;
    SinkId settled, pending;
    json_t *delivered, *newly_delivered, *carried;
    bool has_unsaved_outcome;
};

SinkId sink_id_random(void)
{
    uuid_t bytes;
    SinkId id;
    uuid_generate_random(bytes);
    uuid_unparse_lower(bytes, id.text);
    return id;
}

SinkId sink_id_of(const char *text)
{
    SinkId id = {0};
    uuid_t bytes;
    if (text != NULL && uuid_parse(text, bytes) == 0)
        uuid_unparse_lower(bytes, id.text);
    return id;
}

char *ledger_path(const char *data_dir, int64_t store_id)
{
    return memory_printf(FOLDER "/%" PRId64, data_dir, store_id);
}

static bool is_among(int64_t id, const int64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

bool ledger_prune(const char *data_dir, const int64_t *kept_ids, size_t count, Error *err)
{
    Arena arena = {0};
    const char *folder = arena_printf(&arena, FOLDER, data_dir);
    NameList names = {0};
    bool ok = folder_list(folder, &arena, &names, err) || error_is(err, SQLSTATE_UNDEFINED_FILE);
    list_each (name, &names) {
        int64_t id = strtoll(*name, NULL, 10); /* Also of a replacement that is being written. */
        if (ok && id > 0 && !is_among(id, kept_ids, count))
            ok = file_remove(arena_printf(&arena, "%s/%s", folder, *name), err);
    }
    arena_deinit(&arena);
    return ok;
}

bool ledger_exists(const char *data_dir, int64_t store_id)
{
    char *path = ledger_path(data_dir, store_id);
    FileInfo info;
    Error ignored; /* Opening it reports that. */
    bool exists = !file_info_at(path, &info, &ignored) || info.exists;
    free(path);
    return exists;
}

static bool replay_frame(void *context, Slice payload, Error *err)
{
    Ledger *ledger = context;
    json_t *frame = json_loadb(payload.data, payload.length, 0, NULL);
    const char *settled, *pending;
    json_t *delivered, *carried;
    json_object_clear(ledger->carried);
    bool ok = json_unpack(frame, "{ss so ss so}", "settled", &settled, "delivered", &delivered,
                          "pending", &pending, "carried", &carried) == 0 &&
              json_object_update(ledger->delivered, delivered) == 0 &&
              json_object_update(ledger->carried, carried) == 0;
    if (ok) {
        ledger->settled = sink_id_of(settled);
        ledger->pending = sink_id_of(pending);
    }
    json_decref(frame);
    return ok || error_set(err, SQLSTATE_DATA_CORRUPTED,
                           "the record of Kafka transactions holds a malformed entry");
}

Ledger *ledger_open(const char *data_dir, int64_t store_id, Error *err)
{
    Ledger *ledger = NEW(Ledger);
    *ledger = (Ledger){.replace_at_size = MOST_GROWTH,
                       .delivered = json_object(),
                       .newly_delivered = json_object(),
                       .carried = json_object()};
    char *folder = memory_printf(FOLDER, data_dir);
    char *path = ledger_path(data_dir, store_id);
    if (folder_create(folder, 0, err))
        ledger->log = commit_log_open(path, replay_frame, ledger, err);
    free(path);
    free(folder);
    if (ledger->log != NULL)
        return ledger;
    ledger_close(ledger);
    return NULL;
}

static int append_json(const char *text, size_t length, void *buffer)
{
    buffer_append(buffer, text, length);
    return 0;
}

static bool save(Ledger *ledger, Error *err)
{
    bool replaces = commit_log_size(ledger->log) >= ledger->replace_at_size;
    json_t *object = json_pack("{ss sO ss sO}", "settled", ledger->settled.text, "delivered",
                               replaces ? ledger->delivered : ledger->newly_delivered, "pending",
                               ledger->pending.text, "carried", ledger->carried);
    Buffer frame = {0};
    frame_begin(&frame);
    json_dump_callback(object, append_json, &frame, JSON_COMPACT);
    frame_seal(&frame);
    bool ok = commit_log_write(ledger->log, buffer_slice(&frame), replaces, err);
    buffer_deinit(&frame);
    json_decref(object);
    if (!ok) {
        ledger->replace_at_size = 0; /* Nothing may follow a frame that is perhaps torn. */
        return false;
    }
    if (replaces)
        ledger->replace_at_size = commit_log_size(ledger->log) + MOST_GROWTH;
    json_object_clear(ledger->newly_delivered);
    ledger->has_unsaved_outcome = false;
    return true;
}

void ledger_close(Ledger *ledger)
{
    if (ledger == NULL)
        return;
    Error err;
    if (ledger->has_unsaved_outcome && !save(ledger, &err)) /* Kafka will be asked again. */
        log_warning("%s", err.message);
    commit_log_close(ledger->log);
    json_decref(ledger->delivered);
    json_decref(ledger->newly_delivered);
    json_decref(ledger->carried);
    free(ledger);
}

SinkId ledger_settled(const Ledger *ledger)
{
    return ledger->settled;
}

SinkId ledger_pending(const Ledger *ledger)
{
    return ledger->pending;
}

static char *entry_name(const Append *append, const Topic *topic)
{
    return memory_printf("%s/%s", append->writer, topic->name);
}

Standing ledger_standing(const Ledger *ledger, const Append *append, const Topic *topic, SinkId *by)
{
    char *name = entry_name(append, topic);
    json_t *entry = json_object_get(ledger->delivered, name);
    free(name);
    json_int_t checkpoint, at_us;
    const char *run;
    if (entry == NULL || json_unpack(entry, "[IIs]", &checkpoint, &at_us, &run) != 0 ||
        (uint64_t)checkpoint <= append->previous_checkpoint)
        return STANDING_UNSENT;
    *by = sink_id_of(run);
    return (uint64_t)checkpoint == append->checkpoint && at_us == append->checkpoint_at_us
               ? STANDING_DELIVERED
               : STANDING_OVERTAKEN;
}

static void carry(Ledger *ledger, SinkId run, const Append *append)
{
    for (int i = 0; append->writer[0] != '\0' && i < append->part_count; i++) {
        char *name = entry_name(append, append->parts[i].topic);
        json_object_set_new(ledger->carried, name,
                            json_pack("[IIs]", (json_int_t)append->checkpoint,
                                      (json_int_t)append->checkpoint_at_us, run.text));
        free(name);
    }
}

bool ledger_intend(Ledger *ledger, SinkId run, Append *const *appends, size_t count, Error *err)
{
    INVARIANT(sink_id_is_none(ledger->pending));
    ledger->pending = sink_id_random();
    for (size_t i = 0; i < count; i++)
        carry(ledger, run, appends[i]);
    if (save(ledger, err))
        return true;
    ledger_settle(ledger, false);
    return false;
}

void ledger_settle(Ledger *ledger, bool committed)
{
    if (sink_id_is_none(ledger->pending))
        return;
    if (committed) {
        ledger->settled = ledger->pending;
        json_object_update(ledger->delivered, ledger->carried);
        json_object_update(ledger->newly_delivered, ledger->carried);
    }
    ledger->pending = (SinkId){0};
    json_object_clear(ledger->carried);
    ledger->has_unsaved_outcome = true;
}
