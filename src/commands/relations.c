#include "commands/relations.h"

#include "commands/command.h"
#include "commands/sink.h"
#include "types/nested.h"

static const ObjectKind objects[] = {
    [RELATION_STREAM] = OBJECT_STREAM,
    [RELATION_CHANGELOG] = OBJECT_CHANGELOG,
    [RELATION_MATERIALIZED_VIEW] = OBJECT_MATERIALIZED_VIEW,
    [RELATION_TABLE] = OBJECT_TABLE,
    [RELATION_VIEW] = OBJECT_VIEW,
    [RELATION_SYSTEM] = OBJECT_RELATION,
    [RELATION_REMOTE_TABLE] = OBJECT_TABLE,
};

const char *relation_noun(const Relation *relation)
{
    return relation->schema == NULL ? "system relation" : object_kind_name(objects[relation->kind]);
}

bool relation_is(const Relation *relation, ObjectKind object)
{
    return object == OBJECT_RELATION || object == objects[relation->kind];
}

bool relation_check_kind(const Relation *relation, ObjectKind object, Error *err)
{
    if (relation_is(relation, object))
        return true;
    error_set(err, SQLSTATE_WRONG_OBJECT, "\"%s\" is not a %s", relation->name,
              object_kind_name(object));
    return error_hint(err, "it is a %s; the word RELATION stands for any kind",
                      relation_noun(relation));
}

bool column_equals(const Column *left, const Column *right)
{
    Type one = left->type, other = right->type;
    return strcmp(left->name, right->name) == 0 && one.id == other.id &&
           one.modified == other.modified &&
           (!one.modified || (one.precision == other.precision && one.scale == other.scale));
}

bool relation_check_ordered(const Relation *relation, const int *columns, int count, Error *err)
{
    for (int i = 0; i < count; i++)
        if (type_holds_json(relation->columns[columns[i]].type.id))
            return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                             "column \"%s\" holds JSON, whose values cannot be compared",
                             relation->columns[columns[i]].name);
    return true;
}

bool relation_check_name_free(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                              const char *name, Error *err)
{
    return (snapshot_relation(snapshot, schema, name) == NULL &&
            snapshot_index(snapshot, schema, name) == NULL) ||
           error_set(err, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists", name);
}

const StoreEntry *resolve_store(const CatalogSnapshot *snapshot, const char *name, Error *err)
{
    const StoreEntry *store = snapshot_store(snapshot, name);
    if (store != NULL)
        return store;
    error_set(err, SQLSTATE_UNDEFINED_STORE, "store \"%s\" does not exist", name);
    error_hint(err, "LIST STORES shows those that you may see");
    return NULL;
}

const StoreClass *writable_class(const StoreEntry *store, Error *err)
{
    const StoreClass *class = store_class_of(store);
    if (class->append != NULL)
        return class;
    error_set(err, SQLSTATE_WRONG_OBJECT, "cannot write to store \"%s\", which is of type %s",
              store->name, store->type);
    return NULL;
}

const QueryEntry *table_feeder(const CatalogSnapshot *snapshot, const Relation *relation)
{
    for (size_t i = 0; relation->kind == RELATION_TABLE && i < snapshot->queries.count; i++) {
        const QueryEntry *query = snapshot->queries.items[i];
        if (query_writes(query, relation->id) && !query->internal &&
            query->state != QUERY_TERMINATED)
            return query;
    }
    return NULL;
}

bool table_check_unfed(const CatalogSnapshot *snapshot, const Relation *relation, Error *err)
{
    const QueryEntry *feeder = table_feeder(snapshot, relation);
    if (feeder == NULL)
        return true;
    error_set(err, SQLSTATE_OBJECT_IN_USE, "cannot write to table \"%s\" while query \"%s\" does",
              relation->name, feeder->name);
    return error_hint(err,
                      "TERMINATE QUERY leaves the table's rows, and frees it for other writes");
}

const Relation *resolve_writable(const PlanContext *context, const Statement *write, Error *err)
{
    const Name *name = &write->name;
    const Relation *relation = resolve_relation(context, name, err);
    if (relation == NULL)
        return NULL;
    if (relation->schema == NULL || relation->topic == NULL) {
        error_set(err, SQLSTATE_WRONG_OBJECT, "cannot write to %s \"%s\"", relation_noun(relation),
                  relation->name);
        error_hint(err, "only streams, changelogs and tables can be written to");
    } else if (writable_class(relation->topic->store, err) != NULL &&
               (write->or_replace || table_check_unfed(context->snapshot, relation, err))) {
        return relation;
    }
    error_at(err, name->position);
    return NULL;
}

bool relation_discards(const Relation *relation)
{
    return relation->topic != NULL && store_class_of(relation->topic->store)->discards;
}

const Plan *plan_write(const PlanContext *context, const Statement *insert, const Relation **sink,
                       Error *err)
{
    *sink = resolve_writable(context, insert, err);
    if (*sink == NULL)
        return NULL;
    const StoreEntry *store = (*sink)->topic->store;
    const Plan *plan = plan_insert(context, insert, *sink, relation_discards(*sink), err);
    return plan != NULL && plan_check_deletes(plan, *sink, store, err) &&
                   sink_create(*sink, &plan->sink_key, context->arena, err) != NULL
               ? plan
               : NULL;
}

Relations scans_relations(const Scans *scans, Arena *arena)
{
    Relations relations = {0};
    for (size_t i = 0; i < scans->count; i++) {
        const Relation *relation = scans->items[i]->relation;
        size_t at = 0;
        while (at < relations.count && (relations.items[at]->id != relation->id ||
                                        strcmp(relations.items[at]->name, relation->name) != 0))
            at++;
        if (at == relations.count)
            list_push_in(arena, &relations, relation);
    }
    return relations;
}

bool scans_check_readable(const Scans *scans, Error *err)
{
    for (size_t i = 0; i < scans->count; i++) {
        const Relation *relation = scans->items[i]->relation;
        if (relation->topic == NULL)
            continue;
        const StoreEntry *store = relation->topic->store;
        if (store_class_of(store)->read == NULL)
            return error_set(err, SQLSTATE_WRONG_OBJECT,
                             "cannot read %s \"%s\": store \"%s\" is of type %s",
                             relation_noun(relation), relation->name, store->name, store->type);
    }
    return true;
}

/* Whether a key can leave the result. Over rows that are only appended, a group just changes. */
static bool can_delete(const PlanNode *node)
{
    if (node->append_only)
        return false;
    switch (node->kind) {
    case PLAN_AGGREGATE:
        return node->aggregate.key_count > 0 && !node->input->append_only;
    case PLAN_PROJECT:
        return can_delete(node->input);
    default:
        return true;
    }
}

/* Only netted changes reach a sink as deletes. */
static bool writes_deletes(const PlanNode *node)
{
    return node->kind == PLAN_NET ? can_delete(node->input)
                                  : (node->kind == PLAN_PROJECT || node->kind == PLAN_OUTPUT) &&
                                        writes_deletes(node->input);
}

bool relation_can_delete(const Relation *relation, const StoreClass *class)
{
    const Format *format =
        format_find(properties_text(&relation->properties, "value.format", "json"), &(Error){0});
    return class->keeps_tombstones || (format != NULL && format->enveloped != NULL);
}

bool plan_check_deletes(const Plan *plan, const Relation *sink, const StoreEntry *store, Error *err)
{
    const StoreClass *class = store_class_of(store);
    if (relation_can_delete(sink, class) || class->discards || !writes_deletes(plan->root))
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "the query can delete rows, which store \"%s\" of type %s cannot express",
              store->name, store->type);
    return error_hint(err, "write to a changelog in store \"%s\", or create a materialized view",
                      LOCAL_STORE_NAME);
}

const StoreClass *store_class_of(const StoreEntry *store)
{
    const StoreClass *class = store_class_find(store->type, &(Error){0});
    INVARIANT(class != NULL); /* A release with a new type has a newer catalog. */
    return class;
}

bool store_is_remote(const StoreEntry *store)
{
    return store_class_of(store)->is_remote;
}

bool relation_has_schemas(const Relation *relation)
{
    static const char *const names[] = {"value.format", "key.format"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        const char *format = properties_text(&relation->properties, names[i], "");
        if (strcasestr(format, "avro") != NULL || strcasestr(format, "protobuf") != NULL)
            return true;
    }
    return false;
}
