#include "catalog/encoding.h"

#include "types/type_name.h"

#include <jansson.h>

static const char *const kind_names[] = {
    [RELATION_STREAM] = "stream",
    [RELATION_CHANGELOG] = "changelog",
    [RELATION_MATERIALIZED_VIEW] = "materialized_view",
    [RELATION_TABLE] = "table",
    [RELATION_VIEW] = "view",
    [RELATION_SYSTEM] = "system",
    [RELATION_REMOTE_TABLE] = "remote_table",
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
    for (int i = 0; i < count; i++)
        json_array_append_new(array,
                              json_pack("{s:o, s:o, s:b, s:b, s:I}", "name",
                                        json_string_nocheck(columns[i].name), "type",
                                        json_string_nocheck(type_to_name(columns[i].type, arena)),
                                        "not_null", columns[i].not_null, "key", columns[i].is_key,
                                        "domain", (json_int_t)columns[i].domain_id));
    return dump_take(array, arena);
}

static bool column_from_json(json_t *json, Arena *arena, Column *out)
{
    const char *name, *type;
    int not_null, is_key;
    json_int_t domain_id;
    if (json_unpack(json, "{s:s, s:s, s:b, s:b, s:I}", "name", &name, "type", &type, "not_null",
                    &not_null, "key", &is_key, "domain", &domain_id))
        return false;
    *out = (Column){arena_strdup(arena, name), .not_null = not_null, is_key, domain_id};
    Error ignored;
    return type_parse(type, &out->type, &ignored);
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

static json_t *pack_integers(const int64_t *integers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer(integers[i]));
    return array;
}

static bool unpack_integers(const json_t *array, Arena *arena, CatalogIds *out)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_is_integer(json_array_get(array, i)))
            return false;
        list_push_in(arena, out, json_integer_value(json_array_get(array, i)));
    }
    return json_is_array(array);
}

const char *integers_to_json(const int64_t *integers, int count, Arena *arena)
{
    return dump_take(pack_integers(integers, count), arena);
}

bool integers_from_json(const char *text, Arena *arena, const int64_t **out, int *count)
{
    json_t *array = json_loads(text, 0, NULL);
    CatalogIds integers = {0};
    bool ok = unpack_integers(array, arena, &integers);
    json_decref(array);
    *out = integers.items;
    *count = (int)integers.count;
    return ok;
}

const char *positions_to_json(const int *positions, int count, Arena *arena)
{
    int64_t *wide = ARENA_ARRAY(arena, int64_t, count);
    for (int i = 0; i < count; i++)
        wide[i] = positions[i];
    return integers_to_json(wide, count, arena);
}

bool positions_from_json(const char *text, int limit, Arena *arena, const int **out, int *count)
{
    const int64_t *wide;
    if (!integers_from_json(text, arena, &wide, count))
        return false;
    int *positions = ARENA_ARRAY(arena, int, *count);
    for (int i = 0; i < *count; i++) {
        if (wide[i] < 0 || wide[i] >= limit)
            return false;
        positions[i] = (int)wide[i];
    }
    *out = positions;
    return true;
}

const char *texts_to_json(const char *const *texts, int count, Arena *arena)
{
    if (texts == NULL)
        return NULL;
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array,
                              texts[i] == NULL ? json_null() : json_string_nocheck(texts[i]));
    return dump_take(array, arena);
}

bool texts_from_json(const char *text, int count, Arena *arena, const char *const **out)
{
    *out = NULL;
    if (*text == '\0')
        return true;
    json_t *array = json_loads(text, 0, NULL);
    bool ok = json_array_size(array) == (size_t)count;
    const char **texts = ARENA_ARRAY(arena, const char *, count);
    for (int i = 0; ok && i < count; i++)
        texts[i] = arena_strdup(arena, json_string_value(json_array_get(array, i)));
    json_decref(array);
    *out = texts;
    return ok;
}

const char *dependencies_to_json(const Dependencies *uses, Arena *arena)
{
    json_t *relations = pack_integers(uses->relations.items, uses->relations.count);
    json_t *functions = pack_integers(uses->functions.items, uses->functions.count);
    json_t *domains = pack_integers(uses->domains.items, uses->domains.count);
    return dump_take(json_pack("{s:o, s:o, s:o}", "relations", relations, "functions", functions,
                               "domains", domains),
                     arena);
}

bool dependencies_from_json(const char *text, Arena *arena, Dependencies *out)
{
    json_t *object = json_loads(text, 0, NULL);
    bool ok = unpack_integers(json_object_get(object, "relations"), arena, &out->relations) &&
              unpack_integers(json_object_get(object, "functions"), arena, &out->functions) &&
              unpack_integers(json_object_get(object, "domains"), arena, &out->domains);
    json_decref(object);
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

static const char *const role_kind_names[ROLE_KIND_COUNT] = {
    [ROLE_BUILT_IN] = "built-in",
    [ROLE_GROUP] = "role",
    [ROLE_USER] = "user",
    [ROLE_TOKEN] = "api_token",
};

const char *role_kind_name(RoleKind kind)
{
    return role_kind_names[kind];
}

bool role_kind_from_name(const char *name, RoleKind *out)
{
    for (*out = 0; *out < ROLE_KIND_COUNT; (*out)++)
        if (strcmp(role_kind_names[*out], name) == 0)
            return true;
    return false;
}
