#include "commands/relations.h"

#include "base/suggest.h"
#include "commands/command.h"

static const ObjectKind objects[] = {
    [RELATION_STREAM] = OBJECT_STREAM,
    [RELATION_CHANGELOG] = OBJECT_CHANGELOG,
    [RELATION_MATERIALIZED_VIEW] = OBJECT_MATERIALIZED_VIEW,
    [RELATION_SYSTEM] = OBJECT_RELATION,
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

const StoreEntry *resolve_store(const CatalogSnapshot *snapshot, const char *name, Error *err)
{
    const StoreEntry *store = snapshot_store(snapshot, name);
    if (store != NULL)
        return store;
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < snapshot->stores.count; i++)
        suggestion_consider(&suggestion, snapshot->stores.items[i]->name);
    error_set(err, SQLSTATE_UNDEFINED_STORE, "store \"%s\" does not exist", name);
    suggestion_hint(&suggestion, err);
    return NULL;
}

const StoreClass *writable_class(const StoreEntry *store, Error *err)
{
    const StoreClass *class = store_class_find(store->type, err);
    if (class == NULL || class->append != NULL)
        return class;
    error_set(err, SQLSTATE_WRONG_OBJECT, "cannot write to store \"%s\", which is of type %s",
              store->name, store->type);
    return NULL;
}

const Relation *resolve_writable(const PlanContext *context, const Name *name, Error *err)
{
    const Relation *relation = resolve_relation(context, name, err);
    if (relation == NULL)
        return NULL;
    if (relation->schema == NULL || relation->topic == NULL) {
        error_set(err, SQLSTATE_WRONG_OBJECT, "cannot write to %s \"%s\"", relation_noun(relation),
                  relation->name);
        error_hint(err, "only streams and changelogs take INSERT and COPY");
    } else if (writable_class(relation->topic->store, err) != NULL) {
        return relation;
    }
    error_at(err, name->position);
    return NULL;
}

const Plan *plan_write(const PlanContext *context, const Statement *insert, const Relation **sink,
                       Error *err)
{
    *sink = resolve_writable(context, &insert->name, err);
    if (*sink == NULL)
        return NULL;
    const StoreEntry *store = (*sink)->topic->store;
    const Plan *plan =
        plan_insert(context, insert, *sink, writable_class(store, err)->discards, err);
    return plan != NULL && plan_check_deletes(plan, store, err) ? plan : NULL;
}

bool scans_check_readable(const Scans *scans, Error *err)
{
    for (size_t i = 0; i < scans->count; i++) {
        const Relation *relation = scans->items[i]->relation;
        if (relation->topic == NULL)
            continue;
        const StoreEntry *store = relation->topic->store;
        const StoreClass *class = store_class_find(store->type, err);
        if (class == NULL)
            return false;
        if (class->read == NULL)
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
                                  : node->kind == PLAN_PROJECT && writes_deletes(node->input);
}

bool plan_check_deletes(const Plan *plan, const StoreEntry *store, Error *err)
{
    const StoreClass *class = store_class_find(store->type, err);
    if (class == NULL)
        return false;
    if (class->keeps_tombstones || class->discards || !writes_deletes(plan->root))
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "the query can delete rows, which store \"%s\" of type %s cannot express",
              store->name, store->type);
    return error_hint(err, "write to a changelog in store \"%s\", or create a materialized view",
                      LOCAL_STORE_NAME);
}
