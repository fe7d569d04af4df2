#include "sql/search_path.h"

#include "base/buffer.h"
#include "functions/quote.h"

bool schema_is_built_in(const char *schema)
{
    return strcmp(schema, SYSTEM_SCHEMA_NAME) == 0 || schema_is_postgres(schema);
}

const Relation *find_built_in_relation(const PlanContext *context, const char *schema,
                                       const char *name)
{
    if (schema_is_postgres(schema))
        return context->find_postgres_relation == NULL
                   ? NULL
                   : context->find_postgres_relation(schema, name);
    return context->find_system_relation == NULL
               ? NULL
               : context->find_system_relation(context->context, name);
}

static bool holds(const PlanContext *context, const char *schema_name, const char *name,
                  ObjectKind kind)
{
    if (schema_is_built_in(schema_name))
        return kind == OBJECT_RELATION &&
               find_built_in_relation(context, schema_name, name) != NULL;
    const CatalogSnapshot *snapshot = context->snapshot;
    const SchemaEntry *schema = resolve_schema(context, &(Name){.name = schema_name}, &(Error){0});
    if (schema == NULL)
        return false;
    if (kind == OBJECT_DOMAIN)
        return snapshot_domain(snapshot, schema, name) != NULL;
    if (kind == OBJECT_PROCESSOR)
        return snapshot_processor(snapshot, schema, name) != NULL;
    if (kind == OBJECT_FUNCTION)
        return snapshot_functions(snapshot, schema, name, context->arena).count > 0;
    return kind == OBJECT_INDEX ? snapshot_index(snapshot, schema, name) != NULL
                                : snapshot_relation(snapshot, schema, name) != NULL;
}

Name search_path_complete(const PlanContext *context, const Name *name, ObjectKind kind)
{
    Name complete = *name;
    bool is_stored = context->uses != NULL;
    if (name->schema != NULL || context->search_path.count < 2 ||
        (is_stored && (context->qualifiers == NULL || name->position == 0)))
        return complete;
    list_each (schema, &context->search_path) {
        if (!holds(context, *schema, name->name, kind))
            continue;
        complete.schema = *schema;
        if (is_stored && strcmp(*schema, context->schema) != 0)
            list_push_in(context->arena, &context->qualifiers->list,
                         ((Qualifier){name->position, *schema}));
        break;
    }
    return complete;
}

static int by_position(const void *left, const void *right)
{
    return ((const Qualifier *)left)->position - ((const Qualifier *)right)->position;
}

const char *search_path_qualify(const Statement *statement, Qualifiers *found, Arena *arena)
{
    Slice text = statement->text;
    if (found->list.count == 0)
        return arena_text(arena, text);
    qsort(found->list.items, found->list.count, sizeof(Qualifier), by_position);
    Buffer out = {0};
    size_t copied = 0;
    list_each (qualifier, &found->list) {
        size_t at = (size_t)(qualifier->position - statement->position);
        INVARIANT(at < text.length);
        if (at == copied) /* A name may be planned more than once. */
            continue;
        buffer_append(&out, text.data + copied, at - copied);
        /* A quoted name may follow a keyword with no space between. */
        bool touches = text.data[at] == '"' && text.data[at - 1] != ' ';
        buffer_printf(&out, "%s%s.", touches ? " " : "", quote_name(qualifier->schema, arena));
        copied = at;
    }
    buffer_append(&out, text.data + copied, text.length - copied);
    const char *qualified = arena_text(arena, buffer_slice(&out));
    buffer_deinit(&out);
    return qualified;
}
