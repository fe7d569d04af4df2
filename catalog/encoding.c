#include "catalog/encoding.h"

#include <jansson.h>

static const char *const kind_names[] = {
    [RELATION_STREAM] = "stream",
    [RELATION_CHANGELOG] = "changelog",
    [RELATION_MATERIALIZED_VIEW] = "materialized_view",
    [RELATION_SYSTEM] = "system",
};

static const char *dump_take(json_t *json, Arena *arena)
{
    char *text = json_dumps(json, JSON_COMPACT);
    const char *copy = arena_strdup(arena, text);
    free(text);
    json_decref(json);
    return copy;
}

const char *properties_to_json(const Properties *properties, Arena *arena)
{
    json_t *object = json_object();
    for (size_t i = 0; i < properties->count; i++)
        json_object_set_new_nocheck(object, properties->items[i].name,
                                    json_string_nocheck(properties->items[i].value));
    return dump_take(object, arena);
}

bool properties_from_json(const char *text, Arena *arena, Properties *out)
{
    json_t *object = json_loads(text, 0, NULL), *value;
    bool ok = json_is_object(object);
    const char *name;
    json_object_foreach(object, name, value)
    {
        ok = ok && json_is_string(value);
        if (ok)
            properties_set(out, arena, name, json_string_value(value));
    }
    json_decref(object);
    return ok;
}

const char *columns_to_json(const Column *columns, int count, Arena *arena)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        Type type = columns[i].type;
        json_t *column =
            json_pack("{s:o, s:s, s:b}", "name", json_string_nocheck(columns[i].name), "type",
                      type_infos[type.id].name, "not_null", columns[i].not_null);
        if (type.modified) {
            json_object_set_new(column, "precision", json_integer(type.precision));
            json_object_set_new(column, "scale", json_integer(type.scale));
        }
        json_array_append_new(array, column);
    }
    return dump_take(array, arena);
}

static bool column_from_json(json_t *json, Arena *arena, Column *out)
{
    const char *name, *type;
    int not_null;
    if (json_unpack(json, "{s:s, s:s, s:b, s?i, s?i}", "name", &name, "type", &type, "not_null",
                    &not_null, "precision", &out->type.precision, "scale", &out->type.scale) != 0)
        return false;
    out->name = arena_strdup(arena, name);
    out->not_null = not_null;
    out->type.modified = json_object_get(json, "precision") != NULL;
    for (out->type.id = 0; out->type.id < TYPE_COUNT; out->type.id++)
        if (strcmp(type_infos[out->type.id].name, type) == 0)
            return true;
    return false;
}

bool columns_from_json(const char *text, Arena *arena, const Column **out, int *count)
{
    json_t *array = json_loads(text, 0, NULL);
    bool ok = json_is_array(array);
    *count = (int)json_array_size(array);
    Column *columns = ARENA_ARRAY(arena, Column, *count);
    for (int i = 0; ok && i < *count; i++)
        ok = column_from_json(json_array_get(array, i), arena, &columns[i]);
    json_decref(array);
    *out = columns;
    return ok;
}

const char *integers_to_json(const int64_t *integers, int count, Arena *arena)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(integers[i]));
    return dump_take(array, arena);
}

bool integers_from_json(const char *text, Arena *arena, const int64_t **out, int *count)
{
    json_t *array = json_loads(text, 0, NULL);
    bool ok = json_is_array(array);
    *count = (int)json_array_size(array);
    int64_t *integers = ARENA_ARRAY(arena, int64_t, *count);
    for (int i = 0; ok && i < *count; i++) {
        ok = json_is_integer(json_array_get(array, i));
        integers[i] = json_integer_value(json_array_get(array, i));
    }
    json_decref(array);
    *out = integers;
    return ok;
}

const char *relation_kind_name(RelationKind kind)
{
    return kind_names[kind];
}

bool relation_kind_from_name(const char *name, RelationKind *out)
{
    for (*out = 0; *out < LENGTH_OF(kind_names); (*out)++)
        if (strcmp(kind_names[*out], name) == 0)
            return true;
    return false;
}

bool query_state_from_name(const char *name, QueryState *out)
{
    for (*out = 0; *out < QUERY_STATE_COUNT; (*out)++)
        if (strcmp(query_state_name(*out), name) == 0)
            return true;
    return false;
}
