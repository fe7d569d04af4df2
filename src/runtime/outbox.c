#include "runtime/outbox.h"

#include "sql/parser.h"

#include <inttypes.h>
#include <stdio.h>

Outbox *outboxes_for(Outboxes *outboxes, int64_t topic_id)
{
    list_each (outbox, outboxes)
        if ((*outbox)->topic_id == topic_id)
            return *outbox;
    Outbox *outbox = NEW(Outbox);
    *outbox = (Outbox){topic_id, NO_WATERMARK, .unsaved.watermark_us = NO_WATERMARK,
                       .saved.watermark_us = NO_WATERMARK, .offered_watermark_us = NO_WATERMARK};
    list_push(outboxes, outbox);
    return outbox;
}

const Outbox *outboxes_find_sink(const Outboxes *outboxes, int64_t topic_id)
{
    list_each (outbox, outboxes)
        if ((*outbox)->is_sink && (*outbox)->topic_id == topic_id)
            return *outbox;
    return NULL;
}

bool outboxes_have_sink(const Outboxes *outboxes)
{
    list_each (outbox, outboxes)
        if ((*outbox)->is_sink)
            return true;
    return false;
}

size_t outboxes_unsaved_size(const Outboxes *outboxes)
{
    size_t size = 0;
    list_each (outbox, outboxes)
        size += (*outbox)->unsaved.records.length;
    return size;
}

static void link_sink(Outboxes *outboxes, const Relation *sink, const QueryEntry *entry)
{
    Error ignored; /* The catalog holds only types that exist. */
    const StoreClass *class = store_class_find(sink->topic->store->type, &ignored);
    if (class->discards)
        return;
    Outbox *outbox = outboxes_for(outboxes, sink->topic->id);
    Guarantee guarantee =
        guarantee_of(&entry->properties, guarantee_of(&sink->properties, GUARANTEE_UNSTATED));
    outbox->guarantee = outbox->is_sink ? MAX(outbox->guarantee, guarantee) : guarantee;
    outbox->is_sink = true;
    outbox->is_local = class->owns_topics;
}

/* All versions of a query are alike in this, however many sinks each has. */
static bool is_composite(const QueryEntry *entry)
{
    Arena arena = {0};
    Statements stored;
    bool found = parse_script(slice_of(entry->sql), &arena, &stored, &(Error){0}) &&
                 (list_at(&stored, 0)->kind == STATEMENT_APPLICATION ||
                  list_at(&stored, 0)->kind == STATEMENT_CREATE_PIPELINE);
    arena_deinit(&arena);
    return found;
}

static void name_writers(Outboxes *outboxes, const QueryEntry *entry)
{
    bool are_named = true;
    list_each (outbox, outboxes)
        are_named = are_named && (*outbox)->writer[0] != '\0';
    if (are_named)
        return;
    bool names_topics = !entry->internal && is_composite(entry);
    list_each (outbox, outboxes) {
        char *writer = memcpy((*outbox)->writer, entry->first_id ?: entry->id, WRITER_ID_SIZE);
        char *last_group = strrchr(writer, '-') + 1;
        int digits = (int)strlen(last_group);
        if (names_topics)
            snprintf(last_group, (size_t)digits + 1, "%0*" PRId64, digits, (*outbox)->topic_id);
    }
}

void outboxes_follow(Outboxes *outboxes, const CatalogSnapshot *snapshot, const QueryEntry *entry)
{
    outboxes_for(outboxes, snapshot->dead_letters->id);
    list_each (outbox, outboxes)
        (*outbox)->is_sink = (*outbox)->is_local = false;
    for (int i = 0; !entry->internal && i < query_sink_count(entry); i++) {
        const Relation *sink = snapshot_relation_by_id(snapshot, query_sink_id(entry, i));
        if (sink != NULL && sink->topic != NULL)
            link_sink(outboxes, sink, entry);
    }
    name_writers(outboxes, entry);
    list_each (at, outboxes) {
        Outbox *outbox = *at;
        outbox->exists = outbox->topic_id == snapshot->dead_letters->id ||
                         snapshot_topic_by_id(snapshot, outbox->topic_id) != NULL;
        if (!outbox->is_sink) {
            topics_release(outbox->topic);
            outbox->topic = NULL;
        }
    }
}

void outboxes_save(Outboxes *outboxes, int64_t checkpoint)
{
    list_each (at, outboxes) {
        Outbox *outbox = *at;
        outbox->previous_output = outbox->last_output;
        if (outbox->unsaved.records.length > 0)
            outbox->last_output = checkpoint;
        outbox->saved = outbox->unsaved;
        outbox->unsaved = (Consignment){.watermark_us = NO_WATERMARK};
    }
}

void outboxes_deinit(Outboxes *outboxes)
{
    list_each (at, outboxes) {
        Outbox *outbox = *at;
        topics_release(outbox->topic);
        buffer_deinit(&outbox->unsaved.records);
        buffer_deinit(&outbox->saved.records);
        buffer_deinit(&outbox->spare);
        free(outbox);
    }
    list_deinit(outboxes);
}
