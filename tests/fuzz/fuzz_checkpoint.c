/* The commit log, up to a query's restored positions and output; and state files, up to loaded
 * shards. Each part is the payload of a frame, which is sealed here. */
#include "base/hash.h"
#include "runtime/checkpoint_record.h"
#include "runtime/commit.h"
#include "state/commit_log.h"
#include "state/state_load.h"
#include "tests/fuzz/sandbox.h"

enum {
    STATE_FILE = 1, /* Else the commit log. */
    TWO_GENERATIONS = 2,
    LAST_UNSEALED = 4, /* The last part is put in the file as it is. */
};

#define SEEDED_KEYS 6
#define MOST_QUERIES 4

static Services services;

static StateTableList create_tables(Arena *arena)
{
    StateTableList tables = {0};
    list_push_in(arena, &tables, state_table_create("hashed", false, true));
    list_push_in(arena, &tables, state_table_create("ordered", true, true));
    return tables;
}

static void destroy_tables(const StateTableList *tables)
{
    list_each (table, tables)
        state_table_destroy(*table);
}

static bool sow_payload(void *seeds, Slice payload, Error *err UNUSED)
{
    seed_add(seeds, payload);
    return true;
}

static void sow_file(Seeds *seeds, uint8_t options, const char *path)
{
    Error err;
    FileInfo info;
    File *file = file_open(path, FILE_READ, &err);
    seed_begin(seeds, options);
    MUST(file != NULL && file_info(file, &info, &err) &&
         frames_read(file, info.size, &(FrameSpan){0}, sow_payload, seeds, &err));
    file_close(file);
    if (options & LAST_UNSEALED)
        seed_add(seeds, (Slice){contents_of(path, &seeds->arena).data, 64});
}

/* Adds keys in the first round, and removes some of them in the second. */
static void change_table(StateTable *table, int round, Arena *arena)
{
    for (int i = 0; i < SEEDED_KEYS; i += 1 + round) {
        Slice key = slice_of(arena_printf(arena, "key %d", i));
        Shard *shard = state_table_shard(table, i % 2);
        Entry *entry = shard_touch(shard, hash_bytes(key), key, 0, arena);
        shard_set_value(shard, entry, slice_of("value"));
        entry->count = (i + 1 + round) % 3;
        shard_settle(shard);
    }
}

static void sow_state(Seeds *seeds)
{
    Arena *arena = &seeds->arena;
    const char *prefix = arena_printf(arena, "%s/seed", scratch_folder());
    StateTableList tables = create_tables(arena);
    StateFiles files = {0};
    for (int round = 0; round < 2; round++) {
        list_each (table, &tables)
            change_table(*table, round, arena);
        StateSave save;
        Error err;
        state_save_begin(&save, files, &tables, 1);
        state_save_groups(&save, &tables, 0);
        state_save_end(&save);
        MUST(state_save_write(&save, prefix, &err));
        files = save.after;
        state_save_deinit(&save);
    }
    destroy_tables(&tables);
    char *path = state_files_path(prefix, files.generation);
    for (int options = STATE_FILE; options < 2 * LAST_UNSEALED; options += 2)
        sow_file(seeds, options, path);
    free(path);
}

static void set_up(Seeds *seeds)
{
    sandbox_start(&services);
    sandbox_run_own("CREATE STREAM slow AS SELECT * FROM clicks WHERE ms > 5;"
                    "INSERT INTO clicks VALUES ('2031-03-09 07:50', '/', 9); FLUSH");
    sandbox_stop();
    const char *path =
        arena_printf(&seeds->arena, CHECKPOINT_FOLDER "/" COMMIT_LOG_NAME, scratch_folder());
    sow_file(seeds, 0, path);
    sow_file(seeds, LAST_UNSEALED, path);
    sow_state(seeds);
}

/* Returns the file's length. */
static int64_t write_frames(const char *path, Parts parts, bool last_unsealed)
{
    Buffer file = {0}, frame = {0};
    for (size_t i = 0; i < parts.count; i++) {
        frame_begin(&frame);
        buffer_append_slice(&frame, parts.items[i]);
        frame_seal(&frame);
        buffer_append_slice(&file, last_unsealed && i + 1 == parts.count ? parts.items[i]
                                                                         : buffer_slice(&frame));
    }
    int64_t length = (int64_t)file.length;
    scratch_write(path, buffer_slice(&file));
    buffer_deinit(&file);
    buffer_deinit(&frame);
    return length;
}

static bool load_state(StateFiles files, const char *prefix, const StateTableList *tables)
{
    StateLoad *load = state_load_begin(files, prefix, tables);
    for (size_t count; (count = state_load_next(load)) > 0;) {
        for (size_t frame = 0; frame < count; frame++)
            state_load_read(load, frame);
        for (int group = 0; group < KEY_GROUP_COUNT; group++)
            state_load_apply(load, group);
    }
    return state_load_end(load, &(Error){0});
}

static bool read_state(FuzzInput input, const char *prefix, Arena *arena)
{
    StateFiles files = {.generation = 1};
    if (input.options & TWO_GENERATIONS)
        files.older_length = write_frames(arena_printf(arena, "%s.0", prefix),
                                          (Parts){(Slice[]){input_take(&input)}, 1}, false);
    files.length = write_frames(arena_printf(arena, "%s.1", prefix), input.parts,
                                input.options & LAST_UNSEALED);
    StateTableList tables = create_tables(arena);
    Buffer saved = {0};
    bool ok = load_state(files, prefix, &tables);
    if (ok)
        list_each (table, &tables)
            for (size_t group = 0; group < KEY_GROUP_COUNT; group++)
                if (state_table_find(*table, group) != NULL)
                    shard_save(state_table_find(*table, group), true, &saved);
    buffer_deinit(&saved);
    destroy_tables(&tables);
    return ok;
}

static void restore_query(const Recovery *recovery, const char *id, const char *prefix)
{
    Query *query = query_create(NULL, id);
    recovery_apply(recovery, query);
    json_decref(inputs_save(&query->inputs));
    list_each (outbox, &query->outboxes) {
        Cursor cursor = {buffer_slice(&(*outbox)->saved.records)};
        while (record_unpack(&cursor, &(Record){0}))
            continue;
        INVARIANT(!cursor.overrun);
    }
    query_release(query);
    load_state(recovery_state_files(recovery, id), prefix, &(StateTableList){0});
}

static bool read_commits(FuzzInput input, const char *path)
{
    write_frames(path, input.parts, input.options & LAST_UNSEALED);
    Recovery recovery = {0};
    CommitLog *log = commit_log_open(path, recovery_add_commit, &recovery, &(Error){0});
    void *at = log == NULL ? NULL : json_object_iter(recovery.index);
    bool has_query = at != NULL;
    for (int i = 0; at != NULL && i < MOST_QUERIES; i++) {
        restore_query(&recovery, json_object_iter_key(at), path);
        at = json_object_iter_next(recovery.index, at);
    }
    commit_log_close(log);
    recovery_deinit(&recovery);
    return has_query;
}

static bool run(FuzzInput input, Arena *arena)
{
    if (input.options & STATE_FILE)
        return read_state(input, arena_printf(arena, "%s/state", scratch_folder()), arena);
    return read_commits(input, arena_printf(arena, "%s/replayed", scratch_folder()));
}

const FuzzTarget checkpoint_target = {"checkpoint", set_up, run};
