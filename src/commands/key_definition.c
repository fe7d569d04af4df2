#include "commands/key_definition.h"

#include "commands/with.h"
#include "sql/keys.h"

/* A tombstone is a key alone, so the stores that keep the one keep the other. */
static bool check_has_keys(const StoreEntry *store, const StoreClass *class, const char *feature,
                           Error *err)
{
    if (class->keeps_tombstones)
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "%s does not apply to store \"%s\" of type %s, whose records have no key", feature,
              store->name, store->type);
    return error_hint(err, "leave it out, or use store \"%s\"", LOCAL_STORE_NAME);
}

bool key_check_partitioning(const Statement *statement, const StoreEntry *store,
                            const StoreClass *class, Error *err)
{
    return statement->select == NULL || statement->select->partition_by.count == 0 ||
           check_has_keys(store, class, "PARTITION BY", err);
}

static bool upserts(const Relation *relation, bool fallback)
{
    return properties_boolean(&relation->properties, UPSERT_MODE_PROPERTY, fallback);
}

static bool check_store(const Definition *definition, const Statement *create, Arena *arena,
                        Error *err)
{
    const StoreEntry *store = definition->topic.store;
    for (const PropertySpec *spec = key_properties; spec->name != NULL; spec++)
        if (properties_text(&definition->relation.properties, spec->name, NULL) != NULL &&
            !check_has_keys(store, definition->class,
                            arena_printf(arena, "property \"%s\"", spec->name), err))
            return false;
    return key_check_partitioning(create, store, definition->class, err) &&
           (!upserts(&definition->relation, false) ||
            check_has_keys(store, definition->class, "upsert mode", err));
}

static bool settle_upsert_mode(Definition *definition, Arena *arena, Error *err)
{
    Relation *relation = &definition->relation;
    if (relation->kind != RELATION_CHANGELOG)
        return !upserts(relation, false) ||
               error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "property \"%s\" applies only to a changelog", UPSERT_MODE_PROPERTY);
    if (!definition->class->keeps_tombstones)
        return true;
    if (definition->source != NULL && upserts(definition->source, false)) {
        if (!upserts(relation, true))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "upsert mode is inherited from \"%s\", and cannot be turned off",
                             definition->source->name);
        properties_set(&relation->properties, arena, UPSERT_MODE_PROPERTY, "true");
    }
    if (!upserts(relation, true))
        list_push_in(arena, &definition->ignored,
                     ((Property){UPSERT_MODE_PROPERTY,
                                 "A changelog always writes its keys and its deletes."}));
    return true;
}

bool key_definition_complete(Definition *definition, const Statement *create, Arena *arena,
                             Error *err)
{
    Relation *relation = &definition->relation;
    Properties *properties = &relation->properties;
    if (!check_store(definition, create, arena, err) || !settle_upsert_mode(definition, arena, err))
        return false;
    bool is_typed = properties_text(properties, KEY_TYPE_PROPERTY, NULL) != NULL;
    const RecordKey *planned = definition->plan == NULL ? NULL : &definition->plan->sink_key;
    if (planned != NULL && planned->columns != NULL && !is_typed &&
        (relation->kind == RELATION_STREAM || upserts(relation, false)))
        properties_set(properties, arena, KEY_COLUMNS_PROPERTY,
                       keys_column_list(relation, planned, arena));
    RecordKey key;
    if (!keys_resolve(relation, NULL, arena, &key, err))
        return false;
    if (is_typed || properties_text(properties, KEY_COLUMNS_PROPERTY, NULL) != NULL ||
        properties_text(properties, KEY_FORMAT_PROPERTY, NULL) != NULL ||
        (key.format != KEY_JSON && definition->class->keeps_tombstones))
        properties_set(properties, arena, KEY_FORMAT_PROPERTY, key_format_names[key.format]);
    return true;
}

bool key_check_unchanged(const Relation *next, const Relation *old, Arena *arena, Error *err)
{
    RecordKey wanted, written;
    if (!keys_resolve(next, NULL, arena, &wanted, err) ||
        !keys_resolve(old, NULL, arena, &written, err))
        return false;
    bool same =
        wanted.format == written.format && wanted.type.id == written.type.id &&
        strcmp(keys_column_list(next, &wanted, arena), keys_column_list(old, &written, arena)) == 0;
    for (int i = 0; same && i < old->column_count; i++)
        same = record_key_excludes(&wanted, i) == record_key_excludes(&written, i);
    if (same)
        return true;
    error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "cannot change the record key of \"%s\"",
              old->name);
    return error_hint(err,
                      "repeat its key properties and PARTITION BY, or drop it and create it again");
}
