#include "runtime/source.h"

#include "runtime/fields.h"
#include "runtime/remote_source.h"

#include <inttypes.h>

static const Field source_fields[] = {
    {"watermark", offsetof(Source, watermark_us)},
    {"trust", offsetof(Source, trust)},
    {"open_commit", offsetof(Source, open_commit)},
    {0},
};

static const Field partition_fields[] = {
    {"incarnation", offsetof(SourcePartition, incarnation)},
    {"vacant", offsetof(SourcePartition, is_vacant)},
    {"position", offsetof(SourcePartition, position)},
    {"limit", offsetof(SourcePartition, limit)},
    {"end", offsetof(SourcePartition, end)},
    {"last_offset", offsetof(SourcePartition, last_read.offset)},
    {"last_digest", offsetof(SourcePartition, last_read.digest)},
    {"highest", offsetof(SourcePartition, highest_us)},
    {"suspect", offsetof(SourcePartition, suspect_us)},
    {"own", offsetof(SourcePartition, own_us)},
    {"carried", offsetof(SourcePartition, carried_us)},
    {0},
};

SourcePartition source_partition_create(const Partition *found, int64_t limit)
{
    return (SourcePartition){
        .name = memory_strdup(found->name),
        .incarnation = (int64_t)found->incarnation,
        .position = found->start,
        .limit = limit,
        .end = found->end,
        .committed = found->start,
        .highest_us = NO_TIME,
        .suspect_us = NO_TIME,
        .own_us = NO_TIME,
        .carried_us = NO_TIME,
    };
}

static bool find_start(Topic *topic, int index, const Partition *found,
                       const SourceOptions *options, int64_t *position, Error *err)
{
    switch (options->start) {
    case START_EARLIEST:
        return true;
    case START_LATEST:
        *position = found->end;
        return true;
    case START_TIMESTAMP:
        return topic->store->class->seek(topic, index, options->start_at, position, err);
    case START_OFFSET:
        *position = options->start_at;
        return (*position >= found->start && *position <= found->end) ||
               error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "starting offset %" PRId64 " is outside partition %s of topic \"%s\", "
                         "which runs from %" PRId64 " to %" PRId64,
                         *position, found->name, topic->name, found->start, found->end);
    }
    UNREACHABLE();
}

json_t *source_fix_bounds(Topic *topic, const Extent *extent, const SourceOptions *options,
                          Error *err)
{
    Source *source = NEW(Source);
    source->watermark_us = NO_TIME;
    bool ok = true;
    for (int i = 0; ok && i < extent->count; i++) {
        const Partition *found = &extent->partitions[i];
        list_push(&source->partitions,
                  source_partition_create(found, options->bounded ? found->end + found->pending
                                                                  : INT64_MAX));
        ok = find_start(topic, i, found, options, &source->partitions.items[i].position, err);
    }
    json_t *saved = ok ? source_save(source) : NULL;
    source_destroy(source);
    return saved;
}

bool source_learn_bounds(Topic *topic, const SourceOptions *options, int64_t since_us)
{
    int64_t timestamp_us = options->start == START_TIMESTAMP ? options->start_at : NO_SEEK;
    return topic->store->class->remote->learn(topic, since_us, timestamp_us);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const SourcePartition *)left)->name, ((const SourcePartition *)right)->name);
}

/* A file's name need not be UTF-8, as JSON text must, so each byte is stored as a code point. */
static json_t *name_to_json(const char *name)
{
    Buffer text = {0};
    for (const unsigned char *byte = (const unsigned char *)name; *byte != 0; byte++) {
        if (*byte >= 0x80)
            buffer_append_byte(&text, (char)(0xC0 | *byte >> 6));
        buffer_append_byte(&text, (char)(*byte >= 0x80 ? *byte & 0xBF : *byte));
    }
    json_t *json = json_string(buffer_text(&text));
    buffer_deinit(&text);
    return json;
}

static char *name_from_json(const json_t *json)
{
    char *name = memory_strdup(json_string_value(json) ?: "");
    char *out = name;
    for (const unsigned char *byte = (const unsigned char *)name; *byte != 0; byte++) {
        bool pair = *byte >= 0x80 && byte[1] != 0;
        *out++ = (char)(pair ? byte[0] << 6 | (byte[1] & 0x3F) : *byte);
        byte += pair;
    }
    *out = '\0';
    return name;
}

Source *source_create(const json_t *saved)
{
    Source *source = NEW(Source);
    fields_load(source_fields, saved, source);
    const json_t *partitions = json_object_get(saved, "partitions");
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        const json_t *item = json_array_get(partitions, i);
        SourcePartition partition = {.name = name_from_json(json_object_get(item, "name"))};
        fields_load(partition_fields, item, &partition);
        partition.committed = partition.saving = partition.position;
        list_push(&source->unseen, partition);
    }
    if (source->unseen.count > 1)
        qsort(source->unseen.items, source->unseen.count, sizeof(SourcePartition), by_name);
    return source;
}

static SourcePartition *find_unseen(const Source *source, const char *name)
{
    const SourcePartitionList *unseen = &source->unseen;
    SourcePartition wanted = {.name = (char *)name};
    return unseen->count == 0
               ? NULL
               : bsearch(&wanted, unseen->items, unseen->count, sizeof wanted, by_name);
}

Source *source_create_replay(const Source *beginning, const Source *saved)
{
    Source *source = NEW(Source);
    *source = (Source){.watermark_us = NO_TIME, .replayed = saved, .options = saved->options};
    list_each (last, &saved->unseen) {
        const SourcePartition *first = find_unseen(beginning, last->name);
        Partition range = {.name = last->name,
                           .incarnation = (uint64_t)last->incarnation,
                           .start = first == NULL ? 0 : first->position,
                           .end = last->position};
        list_push(&source->unseen, source_partition_create(&range, last->position));
    }
    return source;
}

static void free_partitions(SourcePartitionList *partitions)
{
    for (size_t i = 0; i < partitions->count; i++)
        free(partitions->items[i].name);
    list_deinit(partitions);
}

void source_destroy(Source *source)
{
    if (source == NULL)
        return;
    source_detach(source);
    free_partitions(&source->partitions);
    free_partitions(&source->unseen);
    free(source);
}

static void save_partitions(SourcePartitionList *partitions, json_t *array)
{
    for (size_t i = 0; i < partitions->count; i++) {
        SourcePartition *partition = &partitions->items[i];
        json_t *item = json_pack("{s:o}", "name", name_to_json(partition->name));
        fields_save(partition_fields, partition, item);
        json_array_append_new(array, item);
        partition->saving = partition->position;
    }
}

json_t *source_save(Source *source)
{
    json_t *partitions = json_array();
    save_partitions(&source->partitions, partitions);
    save_partitions(&source->unseen, partitions);
    json_t *saved = json_pack("{s:o}", "partitions", partitions);
    fields_save(source_fields, source, saved);
    return saved;
}

void source_note_commit(Source *source)
{
    for (size_t i = 0; i < source->partitions.count; i++) {
        SourcePartition *partition = &source->partitions.items[i];
        partition->committed = MAX(partition->committed, partition->saving);
    }
}

void source_attach_take(Source *source, OpenTopic *topic)
{
    source->topic = topic;
    open_topic_watch_take(topic);
    if (!source_is_local(source))
        source_want_extent(source);
}

void source_want_extent(Source *source)
{
    source->wanted_us = open_topic_want_extent(source->topic);
}

void source_detach(Source *source)
{
    if (source->topic == NULL)
        return;
    remote_source_release(source);
    open_topic_unwatch(source->topic);
    source->topic = NULL;
}

static void adopt_partition(Source *source, Partition found, bool knew_topic)
{
    /* What retention has taken from a partition that was added later is lost to this reader too. */
    if (knew_topic && source_is_remote(source) && !source->options.bounded)
        found.start = 0;
    SourcePartitionList *unseen = &source->unseen;
    SourcePartition *saved = find_unseen(source, found.name);
    bool is_limited = source->options.bounded || source->replayed != NULL;
    SourcePartition partition =
        saved != NULL ? *saved
                      : source_partition_create(&found, is_limited ? found.start : INT64_MAX);
    if (saved != NULL) {
        size_t index = (size_t)(saved - unseen->items);
        list_remove(unseen, index);
    }
    partition.quiet_since_us = clock_steady_us();
    list_push(&source->partitions, partition);
}

static bool check_ends_are_kept(const Source *source, Error *err)
{
    for (size_t i = 0; source->options.bounded && i < source->partitions.count; i++) {
        const SourcePartition *partition = &source->partitions.items[i];
        if (partition->position < partition->limit &&
            partition->limit < source->topic->extent.partitions[i].compacted_end)
            return error_set(err, SQLSTATE_WRONG_STATE,
                             "topic \"%s\" has been compacted past the ending position",
                             source->topic->topic->name);
    }
    return true;
}

bool source_refresh(Source *source, Error *err)
{
    const OpenTopic *open = source->topic;
    if (source_awaits_extent(source) || source->extent_number == open->extent_number)
        return true;
    if (open->extent_failure != NULL) {
        *err = *open->extent_failure;
        return false;
    }
    bool knew_topic = source->partitions.count + source->unseen.count > 0;
    while (source->partitions.count < (size_t)open->extent.count)
        adopt_partition(source, open->extent.partitions[source->partitions.count], knew_topic);
    if (!(source_is_remote(source)
              ? remote_source_follow(source, err)
              : source_follow_partitions(source, err) && check_ends_are_kept(source, err)))
        return false;
    source->extent_number = open->extent_number;
    return true;
}

int64_t source_lag(const Source *source)
{
    int64_t lag = 0;
    for (size_t i = 0; i < source->partitions.count; i++) {
        const SourcePartition *partition = &source->partitions.items[i];
        lag += MAX(source_partition_goal(partition) - partition->position, 0);
    }
    return lag;
}

bool source_has_ended(const Source *source)
{
    return source->options.bounded && source->replayed == NULL && source_lag(source) == 0;
}

bool source_has_replayed(const Source *source)
{
    list_each (partition, &source->unseen)
        if (partition->position < partition->limit)
            return false;
    return source->topic != NULL && source_lag(source) == 0 &&
           source->watermark_us >= source->replayed->watermark_us;
}

bool source_is_level_with(const Source *source, const Source *other)
{
    if (source->topic != other->topic || source->partitions.count != other->partitions.count)
        return false;
    for (size_t i = 0; i < source->partitions.count; i++) {
        const SourcePartition *left = &source->partitions.items[i];
        const SourcePartition *right = &other->partitions.items[i];
        if (left->position != right->position ||
            source_partition_goal(left) != source_partition_goal(right))
            return false;
    }
    return true;
}

int64_t *source_positions(const Source *source, Arena *arena)
{
    int64_t *positions = ARENA_ARRAY(arena, int64_t, source->partitions.count);
    for (size_t i = 0; i < source->partitions.count; i++)
        positions[i] = source->partitions.items[i].position;
    return positions;
}

int64_t *source_goals(const Source *source, Arena *arena)
{
    int64_t *goals = ARENA_ARRAY(arena, int64_t, source->partitions.count);
    for (size_t i = 0; i < source->partitions.count; i++)
        goals[i] = source_partition_goal(&source->partitions.items[i]);
    return goals;
}

bool source_has_reached(const Source *source, const int64_t *positions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (source->partitions.items[i].position < positions[i])
            return false;
    return true;
}
