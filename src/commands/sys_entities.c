/* sys.entities: the topics that the catalog knows, and who uses them. */
#include "commands/definition.h"
#include "commands/tables.h"

static const Column entity_columns[] = {
    {"name", {TYPE_VARCHAR}},       {"store_name", {TYPE_VARCHAR}},
    {"is_leaf", {TYPE_BOOLEAN}},    {"partitions", {TYPE_INTEGER}},
    {"properties", {TYPE_VARCHAR}}, {"relations", {TYPE_VARCHAR}},
    {"held_by", {TYPE_VARCHAR}},    {"created_at", {TYPE_TIMESTAMPTZ}},
};

typedef struct Use {
    Buffer relations;
    /* The query with the most left to commit, which is what retention has to wait for. */
    const char *held_by;
    int64_t held;
} Use;

static int compare_topic_id(const void *id, const void *item)
{
    int64_t left = *(const int64_t *)id, right = (*(const TopicEntry *const *)item)->id;
    return (left > right) - (left < right);
}

/* `uses` is in the order of the snapshot's topics. NULL for a view, or a relation that is gone. */
static Use *use_of(const CatalogSnapshot *snapshot, Use *uses, const Relation *relation)
{
    if (relation == NULL || relation->topic == NULL)
        return NULL;
    const TopicEntry **found = bsearch(&relation->topic->id, snapshot->topics.items,
                                       snapshot->topics.count, sizeof *found, compare_topic_id);
    return &uses[found - snapshot->topics.items];
}

static void note_holds(Filling *filling, const QueryEntry *query, Use *uses)
{
    const CatalogSnapshot *snapshot = filling->snapshot;
    QueryStatus status;
    runtime_query_status(filling->task->runtime, query, filling->arena, &status);
    for (size_t i = 0; i < status.positions.count; i++) {
        const SourcePosition *at = &status.positions.items[i];
        Use *use = use_of(snapshot, uses, snapshot_relation_by_id(snapshot, at->relation_id));
        if (use != NULL && at->end - at->committed > use->held) {
            use->held = at->end - at->committed;
            use->held_by = query->name;
        }
    }
}

static void put_entity(Filling *filling, const TopicEntry *topic, Use *use)
{
    int64_t partitions = properties_integer(&topic->properties, PARTITIONS_PROPERTY, 0);
    put_text(filling, topic->name);
    put_text(filling, topic->store->name);
    put_boolean(filling, true);
    if (partitions > 0)
        put_integer(filling, partitions);
    else
        put_null(filling);
    put_properties(filling, &topic->properties);
    put_joined(filling, &use->relations);
    put_text(filling, use->held_by);
    put_integer(filling, topic->created_us);
}

static bool fill_entities(Filling *filling, Error *err UNUSED)
{
    const CatalogSnapshot *snapshot = filling->snapshot;
    const Scope *scope = &filling->scope;
    Use *uses = ARENA_ARRAY(filling->arena, Use, snapshot->topics.count);
    for (size_t i = 0; i < snapshot->relations.count; i++) {
        Use *use = use_of(snapshot, uses, snapshot->relations.items[i]);
        if (use != NULL)
            join_text(&use->relations, snapshot->relations.items[i]->name);
    }
    for (size_t i = 0; i < snapshot->queries.count; i++)
        if (snapshot->queries.items[i]->state != QUERY_TERMINATED &&
            !snapshot->queries.items[i]->internal)
            note_holds(filling, snapshot->queries.items[i], uses);
    for (size_t i = 0; i < snapshot->topics.count; i++) {
        const TopicEntry *topic = snapshot->topics.items[i];
        if ((scope->store == NULL || scope->store == topic->store) &&
            (scope->topic == NULL || scope->topic == topic))
            put_entity(filling, topic, &uses[i]);
        buffer_deinit(&uses[i].relations);
    }
    return true;
}

const SystemTable entities_table = {SYSTEM_RELATION("entities", entity_columns), fill_entities};
