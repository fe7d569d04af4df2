/* sys.entities: the topics that the catalog knows, and who uses them. LIST and DESCRIBE show those
 * of one store, as that store has them. */
#include "commands/definition.h"
#include "commands/entities/entity.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/tables.h"

static const Column entity_columns[] = {
    {"name", {TYPE_VARCHAR}},           {"store_name", {TYPE_VARCHAR}},
    {"is_leaf", {TYPE_BOOLEAN}},        {"partitions", {TYPE_INTEGER}},
    {"replicas", {TYPE_INTEGER}},       {"properties", {TYPE_VARCHAR}},
    {"key_descriptor", {TYPE_VARCHAR}}, {"value_descriptor", {TYPE_VARCHAR}},
    {"relations", {TYPE_VARCHAR}},      {"held_by", {TYPE_VARCHAR}},
    {"owner", {TYPE_VARCHAR}},          {"created_at", {TYPE_TIMESTAMPTZ}},
};

typedef struct Use {
    Buffer relations;
    bool is_of_table; /* Then it is the server's own affair. */
    /* The query with the most left to commit, which is what retention has to wait for. */
    const char *held_by;
    int64_t held;
} Use;

static int compare_topic_id(const void *id, const void *item)
{
    int64_t left = *(const int64_t *)id, right = (*(const TopicEntry *const *)item)->id;
    return (left > right) - (left < right);
}

/* `uses` is in the order of the snapshot's topics. */
static Use *use_of_topic(const CatalogSnapshot *snapshot, Use *uses, const TopicEntry *topic)
{
    const TopicEntry **found = bsearch(&topic->id, snapshot->topics.items, snapshot->topics.count,
                                       sizeof *found, compare_topic_id);
    return &uses[found - snapshot->topics.items];
}

/* NULL for a view, or a relation that is gone. */
static Use *use_of(const CatalogSnapshot *snapshot, Use *uses, const Relation *relation)
{
    return relation == NULL || relation->topic == NULL
               ? NULL
               : use_of_topic(snapshot, uses, relation->topic);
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

static Use *find_uses(Filling *filling)
{
    const CatalogSnapshot *snapshot = filling->snapshot;
    Use *uses = ARENA_ARRAY(filling->arena, Use, snapshot->topics.count);
    list_each (relation, &snapshot->relations) {
        Use *use = use_of(snapshot, uses, *relation);
        if (use == NULL)
            continue;
        join_text(&use->relations, (*relation)->name);
        use->is_of_table = (*relation)->kind == RELATION_TABLE;
    }
    list_each (query, &snapshot->queries)
        if ((*query)->state != QUERY_TERMINATED && !(*query)->internal)
            note_holds(filling, *query, uses);
    return uses;
}

static void put_entity(Filling *filling, const StoreEntry *store, const Entity *entity, Use *uses)
{
    const TopicEntry *topic = snapshot_topic(filling->snapshot, store, entity->name);
    const Properties *kept = topic == NULL ? &(Properties){0} : &topic->properties;
    Use *use = topic == NULL ? &(Use){0} : use_of_topic(filling->snapshot, uses, topic);
    put_text(filling, entity->name);
    put_text(filling, store->name);
    put_boolean(filling, entity->is_leaf);
    put_nonzero(filling, entity->partitions);
    put_nonzero(filling, entity->replicas);
    put_properties(filling, &entity->settings);
    put_text(filling, properties_text(kept, KEY_DESCRIPTOR_PROPERTY, NULL));
    put_text(filling, properties_text(kept, VALUE_DESCRIPTOR_PROPERTY, NULL));
    put_joined(filling, &use->relations);
    put_text(filling, use->held_by);
    put_text(filling, topic == NULL ? NULL : topic->owner);
    put_nonzero(filling, topic == NULL ? 0 : topic->created_us);
}

static bool is_shown(const Filling *filling, const TopicEntry *topic)
{
    return store_class_of(topic->store)->owns_topics
               ? filling_shows(filling, SECURABLE_TOPIC, topic)
               : filling_shows(filling, SECURABLE_STORE, topic->store);
}

static bool put_from_catalog(Filling *filling, Use *uses, Error *err)
{
    const Scope *scope = &filling->scope;
    const char *named = scope->entity ?: scope->parent_entity;
    if (named != NULL && snapshot_topic(filling->snapshot, scope->store, named) == NULL)
        return entity_refuse_missing(&(NamedEntity){named, scope->store}, err);
    list_each (listed, &filling->snapshot->topics) {
        const TopicEntry *topic = *listed;
        if ((scope->store != NULL && scope->store != topic->store) ||
            scope->parent_entity != NULL || !is_shown(filling, topic) ||
            (scope->entity != NULL ? strcmp(scope->entity, topic->name) != 0
                                   : use_of_topic(filling->snapshot, uses, topic)->is_of_table))
            continue;
        Entity entity = {topic->name, true,
                         (int)properties_integer(&topic->properties, PARTITIONS_PROPERTY, 0),
                         store_class_of(topic->store)->owns_topics, topic->properties};
        put_entity(filling, topic->store, &entity, uses);
    }
    return true;
}

static bool put_from_store(Filling *filling, Use *uses, Error *err)
{
    const Scope *scope = &filling->scope;
    const EntityClass *class = store_class_of(scope->store)->entities;
    OpenStore *open = stores_acquire(filling->task->runtime, scope->store, err);
    if (open == NULL)
        return false;
    EntityList entities = {0};
    if (scope->entity != NULL)
        list_push_in(filling->arena, &entities, (Entity){0});
    bool ok = scope->entity != NULL
                  ? class->describe(open->store, scope->entity, filling->arena, entities.items, err)
                  : class->list(open->store, scope->parent_entity, filling->arena, &entities, err);
    stores_release(open);
    for (size_t i = 0; ok && i < entities.count; i++)
        put_entity(filling, scope->store, &entities.items[i], uses);
    return ok;
}

static bool fill_entities(Filling *filling, Error *err)
{
    const StoreEntry *store = filling->scope.store;
    bool asks = store != NULL && store_class_of(store)->entities != NULL &&
                filling->task == filling->task->execution->errand;
    Use *uses = find_uses(filling);
    bool ok = (asks ? put_from_store : put_from_catalog)(filling, uses, err);
    for (size_t i = 0; i < filling->snapshot->topics.count; i++)
        buffer_deinit(&uses[i].relations);
    return ok;
}

const SystemTable entities_table = {SYSTEM_RELATION("entities", entity_columns), fill_entities,
                                    .needs_errand = entity_needs_errand};
