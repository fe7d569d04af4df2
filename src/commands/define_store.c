/* CREATE and UPDATE of stores and schema registries. An errand tries the settings, and only then
 * are they stored, with their secrets sealed. */
#include "base/secrecy.h"
#include "catalog/change.h"
#include "catalog/secrets.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/with.h"
#include "runtime/stores.h"

static const PropertySpec common_store_properties[] = {
    {"type", PROPERTY_TEXT, .summary = "The kind of store."},
    {REGISTRY_PROPERTY, PROPERTY_TEXT, .summary = "The registry of its Avro and Protobuf schemas."},
    {"access_region", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    {0},
};

typedef struct Draft {
    const StoreEntry *old;   /* NULL for CREATE. */
    const StoreClass *class; /* NULL for a registry. */
    const char *type;
    const PropertySpec *tables[3];
    Properties properties; /* All of them, with secrets in the clear. */
} Draft;

static bool is_registry(const Task *task)
{
    return task->statement->object == OBJECT_SCHEMA_REGISTRY;
}

static const char *noun(const Task *task)
{
    return is_registry(task) ? "schema registry" : "store";
}

static const StoreEntry *find_entry(const Task *task, Error *err)
{
    return (is_registry(task) ? resolve_registry : resolve_store)(task->context.snapshot,
                                                                  task->statement->name.name, err);
}

static bool read_store_type(Draft *draft, const char *type, Error *err)
{
    const StoreClass *class = draft->class = store_class_find(type, err);
    if (class == NULL)
        return false;
    draft->type = class->name;
    draft->tables[0] = common_store_properties;
    draft->tables[1] = class->store_properties;
    if (!class->owns_topics || draft->old != NULL)
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot create a store of type %s", class->name);
    return error_hint(err, "use store \"%s\", which every server has", LOCAL_STORE_NAME);
}

static bool read_type(Task *errand, Draft *draft, Error *err)
{
    const StoreEntry *old = draft->old;
    const char *type =
        properties_text(&errand->statement->properties, "type", old == NULL ? NULL : old->type);
    if (type == NULL) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "a %s needs property \"type\"",
                  noun(errand));
        return error_hint(err, "for example, WITH ('type' = %s)",
                          is_registry(errand) ? "CONFLUENT" : "FILE");
    }
    if (is_registry(errand)) {
        draft->type = arena_upper(&errand->arena, type);
        draft->tables[0] = schema_registry_properties;
    } else if (!read_store_type(draft, type, err)) {
        return false;
    }
    return old == NULL || strcmp(draft->type, old->type) == 0 ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot change the type of %s \"%s\"",
                     noun(errand), old->name);
}

static bool is_secret(const Draft *draft, const char *name)
{
    const PropertySpec *spec = property_spec_find(draft->tables, name);
    return (spec != NULL && spec->is_secret) || name_suggests_secret(name);
}

/* Either would be quoted by a later error: a secret after a comma as an unknown name, and a
 * password in an address as a bad value. */
static bool check_secret_in_place(const Draft *draft, const Property *property, Error *err)
{
    if (is_secret(draft, property->name))
        return strcmp(property->value, "true") != 0 ||
               error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "property \"%s\" needs \"=\" and a value", property->name);
    if (!text_has_uri_password(slice_of(property->value)) &&
        (strcmp(property->name, "uris") != 0 || strchr(property->value, '@') == NULL))
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "property \"%s\" cannot hold a user name or password", property->name);
    return error_hint(err, "give those in properties of their own");
}

static Properties without_names_in(const Properties *properties, const Properties *names,
                                   Arena *arena)
{
    Properties rest = {0};
    list_each (property, properties)
        if (properties_text(names, property->name, NULL) == NULL)
            list_push_in(arena, &rest, *property);
    return rest;
}

/* Secrets that are given again need no key, which is the way out when it has been lost. */
static bool keep_unstated(Task *errand, Draft *draft, Error *err)
{
    const Properties *given = &errand->statement->properties;
    StoreEntry rest = *draft->old;
    rest.properties = without_names_in(&rest.properties, given, &errand->arena);
    rest.secrets = without_names_in(&rest.secrets, given, &errand->arena);
    return secrets_unseal(errand->catalog, &rest, &errand->arena, &draft->properties, err);
}

static bool read_properties(Task *errand, Draft *draft, Error *err)
{
    Properties set = {0}, ignored = {0};
    list_each (property, &errand->statement->properties) {
        if (!check_secret_in_place(draft, property, err))
            return false;
        bool unsets = draft->old != NULL && *property->value == '\0' &&
                      property_spec_find(draft->tables, property->name) != NULL;
        if (!unsets)
            list_push_in(&errand->arena, &set, *property);
    }
    if ((draft->old != NULL && !keep_unstated(errand, draft, err)) ||
        !with_sort(&set, draft->tables, &errand->arena, &draft->properties, &ignored, err))
        return false;
    with_report_ignored(errand, &ignored);
    return true;
}

static bool check_registry_exists(const Task *task, const Draft *draft, Error *err)
{
    const char *name = properties_text(&draft->properties, REGISTRY_PROPERTY, NULL);
    if (name != NULL && draft->class != NULL && draft->class->holds_files)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a schema registry does not apply to files");
    return name == NULL || resolve_registry(task->context.snapshot, name, err) != NULL;
}

static bool try_draft(Task *errand, const Draft *draft, Error *err)
{
    if (draft->class != NULL)
        return draft->class->owns_topics ||
               stores_try(errand->runtime, draft->class, errand->statement->name.name,
                          &draft->properties, err);
    return stores_try_registry(errand->runtime, &draft->properties, err);
}

static bool draft_and_try(Task *errand, Error *err)
{
    const StoreEntry *old = find_entry(errand, err);
    bool creates = errand->statement->kind == STATEMENT_CREATE_STORE;
    if (creates && old != NULL)
        return task_refuse_duplicate(errand, SQLSTATE_DUPLICATE_OBJECT, noun(errand), err);
    if (!creates && old == NULL)
        return false;
    Draft *draft = ARENA_NEW(&errand->arena, Draft);
    draft->old = old;
    errand->output = draft;
    return read_type(errand, draft, err) && read_properties(errand, draft, err) &&
           check_registry_exists(errand, draft, err) && try_draft(errand, draft, err);
}

/* A store that cannot take new settings while its topics are open keeps those that they use. */
static bool check_changeable(const Task *task, const Draft *draft, Error *err)
{
    if (draft->old == NULL || draft->class == NULL || draft->class->update != NULL)
        return true;
    const Relation *user = NULL;
    list_each (relation, &task->context.snapshot->relations)
        if ((*relation)->topic != NULL && (*relation)->topic->store->id == draft->old->id)
            user = *relation;
    for (const PropertySpec *spec = draft->class->store_properties; user && spec->name; spec++)
        if (!with_agree(&draft->properties, &draft->old->properties, spec->name))
            return error_set(err, SQLSTATE_OBJECT_IN_USE,
                             "cannot change '%s' of store \"%s\" because %s \"%s\" is in it",
                             spec->name, draft->old->name, relation_noun(user), user->name);
    return true;
}

static bool seal_into(Task *task, const Draft *draft, StoreEntry *entry, Error *err)
{
    entry->properties = entry->secrets = (Properties){0};
    list_each (property, &draft->properties) {
        bool hidden = is_secret(draft, property->name);
        const char *sealed = hidden ? secret_seal(task->catalog, property, &task->arena, err) : "";
        if (sealed == NULL)
            return false;
        if (hidden)
            properties_set(&entry->secrets, &task->arena, property->name, sealed);
        if (strcmp(property->name, "type") != 0)
            properties_set(&entry->properties, &task->arena, property->name,
                           hidden ? SECRET_MASK : property->value);
    }
    if (draft->class == NULL) /* The client reads it. */
        properties_set(&entry->properties, &task->arena, "type", draft->type);
    return true;
}

static bool store_draft(Task *task, Error *err)
{
    const Draft *draft = task->input;
    const StoreEntry *present = find_entry(task, err);
    StoreEntry entry = {0, task->statement->name.name, draft->type, task->analysis->user};
    if (draft->old == NULL && present != NULL)
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_OBJECT, noun(task), err);
    if (present != draft->old) {
        error_set(err, SQLSTATE_OBJECT_IN_USE, "%s \"%s\" was changed by another statement",
                  noun(task), entry.name);
        return error_hint(err, "try again");
    }
    if (present != NULL)
        entry = *present;
    return check_registry_exists(task, draft, err) && check_changeable(task, draft, err) &&
           seal_into(task, draft, &entry, err) &&
           (is_registry(task) ? catalog_put_registry : catalog_put_store)(task->catalog, &entry,
                                                                          err);
}

#define DEFINES                                                                 \
    .tag_names_object = true, .flags = COMMAND_WRITES, .errand = draft_and_try, \
    .change = store_draft

const Command create_store_command = {"CREATE", DEFINES};
const Command update_store_command = {"ALTER", DEFINES};
