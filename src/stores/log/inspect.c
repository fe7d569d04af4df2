/* Each segment is scanned as recovery scans one, but by itself, so that one fault hides no other.
 */
#include "stores/log/inspect.h"

#include "stores/log/log.h"

static void forget_segments(LogPartition *partition)
{
    list_deinit(&partition->segments);
    list_deinit(&partition->index);
}

static void inspect_index(Inspection *inspection, const LogPartition *scanned, int64_t number)
{
    char *path = log_segment_path(scanned, number, "index");
    LogPartition indexed = {scanned->topic};
    memcpy(indexed.name, scanned->name, sizeof indexed.name);
    Error err;
    if (inspection_finds(inspection, path, false) && !log_load_index(&indexed, number)) {
        error_set(&err, SQLSTATE_DATA_CORRUPTED,
                  "index file \"%s\" is damaged; it can be removed without loss", path);
        inspection_fault(inspection, &err);
    } else if (indexed.segments.count > 0 && scanned->segments.count > 0 &&
               memcmp(log_tail(&indexed), log_tail(scanned), sizeof(Segment)) != 0) {
        char *segment_path = log_segment_path(scanned, number, "log");
        error_set(&err, SQLSTATE_DATA_CORRUPTED,
                  "log file \"%s\" does not hold what its index says", segment_path);
        inspection_fault(inspection, &err);
        free(segment_path);
    }
    forget_segments(&indexed);
    free(path);
}

static bool finds(Inspection *inspection, const LogPartition *partition, int64_t number,
                  const char *kind, bool needed)
{
    char *path = log_segment_path(partition, number, kind);
    bool found = inspection_finds(inspection, path, needed);
    free(path);
    return found;
}

static void inspect_partition(Inspection *inspection, LogPartition *partition,
                              const NumberList *numbers)
{
    if (numbers->count == 0) {
        finds(inspection, partition, 0, "log", inspection->stopped_cleanly);
        return;
    }
    int64_t last = numbers->items[numbers->count - 1], end = -1;
    if (finds(inspection, partition, last, "index", false)) /* It is written after the next file. */
        last++;
    for (size_t i = 0; i < numbers->count; i++) {
        int64_t number = numbers->items[i];
        Error err;
        if (!log_scan_segment(partition, number, number == last, &err)) {
            inspection_fault(inspection, &err);
            forget_segments(partition);
        }
        const Segment *segment = partition->segments.items;
        if (segment != NULL && end >= 0 && segment->start != end && !segment->compacted_commit) {
            log_refuse_gap(partition, end, &err);
            inspection_fault(inspection, &err);
        }
        inspect_index(inspection, partition, number);
        bool goes_on = number < last && finds(inspection, partition, number + 1, "log", true);
        end = goes_on && segment != NULL ? segment->end : -1;
        forget_segments(partition);
    }
}

static void inspect_topic(Inspection *inspection, LogStore *store, const TopicSpec *spec)
{
    LogTopic *topic = log_create_topic(store, spec);
    topic->inspection = inspection;
    if (inspection_finds(inspection, topic->folder, inspection->stopped_cleanly)) {
        Arena arena = {0};
        Error err;
        const NumberList *numbers = log_list_segments(topic, &arena, &err);
        if (numbers == NULL)
            inspection_fault(inspection, &err);
        for (int i = 0; numbers != NULL && i < topic->partition_count; i++)
            inspect_partition(inspection, &topic->partitions[i], &numbers[i]);
        arena_deinit(&arena);
    }
    log_destroy_topic(topic);
}

void log_inspect(Inspection *inspection, const TopicSpec *topics, size_t count)
{
    LogStore store = {.folder = arena_printf(inspection->arena, LOG_FOLDER, inspection->data_dir)};
    if (!inspection_finds(inspection, store.folder, inspection->stopped_cleanly))
        return;
    Error err;
    if ((store.decisions = decisions_read(store.folder, &err)) == NULL) {
        error_prefix(&err, "could not verify any topic");
        inspection_fault(inspection, &err);
        return;
    }
    for (size_t i = 0; i < count; i++)
        inspect_topic(inspection, &store, &topics[i]);
    decisions_close(store.decisions);
}

int log_format_version(void)
{
    return SEGMENT_VERSION;
}
