#include "commands/dump/script.h"

#include "functions/quote.h"
#include "sql/keywords.h"
#include "types/type_name.h"

static void add_heading(Script *script)
{
    if (script->heading != NULL)
        buffer_printf(script->out, "\n-- %s\n", script->heading);
    script->heading = NULL;
}

void script_add_text(Script *script, const char *statement)
{
    add_heading(script);
    buffer_printf(script->out, "%s;\n", statement);
}

void script_remark(Script *script, const char *remark)
{
    add_heading(script);
    buffer_append_text(script->out, "-- ");
    for (; *remark != '\0'; remark++) /* A name's line break would end the comment. */
        buffer_append_byte(script->out, (unsigned char)*remark < ' ' ? ' ' : *remark);
    buffer_append_byte(script->out, '\n');
}

static bool changes(const char **setting, const char *value)
{
    bool differs = *setting == NULL || strcmp(*setting, value) != 0;
    *setting = value;
    return differs;
}

void script_use_schema(Script *script, const char *database, const char *schema)
{
    if (changes(&script->database, database)) {
        script_add(script, "USE DATABASE %s", script_name(script, database));
        script->schema = NULL;
    }
    if (changes(&script->schema, schema))
        script_add(script, "USE SCHEMA %s", script_name(script, schema));
}

void script_use_store(Script *script, const char *store)
{
    if (changes(&script->store, store))
        script_add(script, "USE STORE %s", script_name(script, store));
}

void script_use_time_zone(Script *script, const char *time_zone)
{
    if (changes(&script->time_zone, time_zone))
        script_add(script, "SET TimeZone = %s", script_literal(script, time_zone));
}

void script_note_possession(Script *script, const char *object, const char *owner, bool is_needed)
{
    list_push_in(script->arena, &script->possessions, ((Possession){object, owner, is_needed}));
}

const char *script_name(Script *script, const char *name)
{
    const char *quoted = quote_name(name, script->arena);
    Lexer lexer = {slice_of(quoted), .arena = script->arena};
    Token token;
    return keywords_next(&lexer, &token, &(Error){0}) && (token.quoted || token.kind == TOKEN_ID)
               ? quoted
               : arena_printf(script->arena, "\"%s\"", name);
}

const char *script_full_name(Script *script, const SchemaEntry *schema, const char *name)
{
    return arena_printf(script->arena, "%s.%s.%s", script_name(script, schema->database->name),
                        script_name(script, schema->name), script_name(script, name));
}

const char *script_literal(Script *script, const char *text)
{
    return quote_text(text, script->arena);
}

const char *script_property(Script *script, const char *name, const char *value)
{
    return arena_printf(script->arena, "%s = %s", script_literal(script, name),
                        script_literal(script, value));
}

const char *script_join(Script *script, const char *list, const char *item)
{
    return arena_printf(script->arena, "%s%s%s", list, *list == '\0' ? "" : ", ", item);
}

const char *script_properties(Script *script, const Properties *properties)
{
    const char *list = "";
    list_each (property, properties)
        list = script_join(script, list, script_property(script, property->name, property->value));
    return arena_printf(script->arena, "(%s)", list);
}

static const char *function_of(Script *script, const FunctionEntry *function)
{
    const char *name = script_full_name(script, function->schema, function->name), *types = "";
    if (function->is_processor)
        return arena_printf(script->arena, "PROCESSOR %s", name);
    for (int i = 0; i < function->parameter_count; i++)
        types =
            script_join(script, types, type_to_name(function->parameters[i].type, script->arena));
    return arena_printf(script->arena, "FUNCTION %s(%s)", name, types);
}

const char *script_object(Script *script, Securable object)
{
    Arena *arena = script->arena;
    const char *kind = arena_upper(arena, securable_kind_name(object.kind));
    switch (object.kind) {
    case SECURABLE_ORGANIZATION:
        return kind;
    case SECURABLE_FUNCTION:
        return function_of(script, snapshot_function_by_id(script->snapshot, object.id));
    case SECURABLE_SCHEMA:
        return arena_printf(arena, "%s %s.%s", kind, script_name(script, object.database->name),
                            script_name(script, object.name));
    default:
        return arena_printf(arena, "%s %s", kind,
                            object.schema != NULL
                                ? script_full_name(script, object.schema, object.name)
                                : script_name(script, object.name));
    }
}

const char *script_entity(Script *script, const TopicEntry *topic)
{
    return arena_printf(script->arena, "%s IN STORE %s", script_literal(script, topic->name),
                        script_name(script, topic->store->name));
}
