#include "sql/keys.h"

#include "base/buffer.h"
#include "sql/planner.h"
#include "types/nested.h"
#include "types/type_name.h"

#include <strings.h>

const PropertySpec key_properties[] = {
    {KEY_FORMAT_PROPERTY, PROPERTY_TEXT, .summary = "The format of the records' keys."},
    {KEY_TYPE_PROPERTY, PROPERTY_TEXT, .summary = "The type of the records' keys."},
    {KEY_COLUMNS_PROPERTY, PROPERTY_TEXT, .summary = "The columns that form a record's key."},
    {KEY_ONLY_PROPERTY, PROPERTY_TEXT, .summary = "The key columns that the value leaves out."},
    {0},
};

typedef struct Resolving {
    const Relation *relation;
    Arena *arena;
    Error *err;
    RecordKey *key;
    ColumnNumbers columns; /* That the key is written from... */
    const char *origin;    /* ...and what says so; NULL if nothing does. */
} Resolving;

#define contradict(resolving, ...) \
    error_set((resolving)->err, SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

static const char *property(const Resolving *resolving, const char *name)
{
    return properties_text(&resolving->relation->properties, name, NULL);
}

static bool holds(const ColumnNumbers *columns, int column)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] == column)
            return true;
    return false;
}

/* One name, bare or quoted as in SQL, and the spaces around it. NULL if there is none. */
static const char *read_name(const char **at, Arena *arena)
{
    const char *start = *at + strspn(*at, " \t\r\n"), *end;
    char *name = arena_zeroed(arena, strlen(start) + 1);
    size_t length = 0;
    if (*start == '"' || *start == '`') {
        for (end = start + 1; *end != *start || *++end == *start; end++)
            if ((name[length++] = *end) == '\0')
                return NULL;
    } else {
        length = strcspn(start, ", \t\r\n");
        end = start + length;
        memcpy(name, start, length);
    }
    *at = end + strspn(end, " \t\r\n");
    return length > 0 ? name : NULL;
}

static bool read_columns(const Resolving *resolving, const char *list, ColumnNumbers *out)
{
    const Relation *relation = resolving->relation;
    const char *at = property(resolving, list);
    do {
        const char *name = read_name(&at, resolving->arena);
        int column;
        if (name == NULL || (*at != ',' && *at != '\0'))
            return contradict(resolving, "property \"%s\" must list column names, with commas",
                              list);
        if (!resolve_property_column(relation->columns, relation->column_count, list, name, &column,
                                     resolving->err))
            return false;
        if (holds(out, column))
            return error_set(resolving->err, SQLSTATE_DUPLICATE_COLUMN,
                             "column \"%s\" appears twice in property \"%s\"", name, list);
        list_push_in(resolving->arena, out, column);
    } while (*at++ == ',');
    return true;
}

/* Each that names the key's columns must agree with those before it, whose order holds. */
static bool agree(Resolving *resolving, const ColumnNumbers *columns, const char *origin)
{
    if (resolving->origin == NULL) {
        resolving->columns = *columns;
        resolving->origin = origin;
    }
    bool same = columns->count == resolving->columns.count;
    for (size_t i = 0; same && i < columns->count; i++)
        same = holds(&resolving->columns, columns->items[i]);
    return same ||
           contradict(resolving, "%s and %s name different columns", resolving->origin, origin);
}

static bool choose_columns(Resolving *resolving, const ColumnNumbers *partition)
{
    const Relation *relation = resolving->relation;
    ColumnNumbers listed = {0}, primary = {0};
    if (property(resolving, KEY_COLUMNS_PROPERTY) != NULL) {
        if (property(resolving, KEY_TYPE_PROPERTY) != NULL) {
            contradict(resolving, "properties \"key.columns\" and \"key.type\" cannot be combined");
            return error_hint(resolving->err, "leave out 'key.type', as the columns give the type");
        }
        if (!read_columns(resolving, KEY_COLUMNS_PROPERTY, &listed) ||
            !agree(resolving, &listed, "'key.columns'"))
            return false;
    }
    for (int i = 0; i < relation->key_count; i++)
        list_push_in(resolving->arena, &primary, relation->key_columns[i]);
    if (relation->kind != RELATION_STREAM && !agree(resolving, &primary, "the primary key"))
        return error_hint(resolving->err, "a changelog's records always have its primary key");
    return partition == NULL || partition->count == 0 ||
           agree(resolving, partition, "PARTITION BY");
}

static bool choose_format(Resolving *resolving)
{
    RecordKey *key = resolving->key;
    const char *name = property(resolving, KEY_FORMAT_PROPERTY);
    bool is_bare = key->type.id != TYPE_UNKNOWN && nested_kind(key->type.id) != NESTED_STRUCT;
    bool follows_value =
        strcasecmp(property(resolving, "value.format") ?: "", "debezium-avro") == 0;
    key->format = is_bare ? KEY_PRIMITIVE : follows_value ? KEY_AVRO : KEY_JSON;
    if (name == NULL)
        return true;
    for (key->format = 0; key_format_names[key->format] != NULL; key->format++)
        if (strcasecmp(name, key_format_names[key->format]) == 0)
            break;
    if (key_format_names[key->format] == NULL) {
        contradict(resolving, "unknown key format \"%s\"", name);
        return error_hint(resolving->err, "use json, primitive, avro, protobuf or csv");
    }
    if (!is_bare || key->format == KEY_PRIMITIVE)
        return true;
    contradict(resolving, "the 'key.type' of a key in format %s must be a STRUCT",
               key_format_names[key->format]);
    return error_hint(resolving->err, "for one bare value, use 'key.format' = 'primitive'");
}

/* For each field of a declared STRUCT, the column of its name, if all have their own. */
static bool match_by_name(const Resolving *resolving, ColumnNumbers *out)
{
    const Relation *relation = resolving->relation;
    const RecordKey *key = resolving->key;
    for (int i = 0; i < key->field_count; i++) {
        int column;
        if (key->format == KEY_PRIMITIVE ||
            !resolve_property_column(relation->columns, relation->column_count, KEY_TYPE_PROPERTY,
                                     key->fields[i].name, &column, &(Error){0}) ||
            holds(out, column) ||
            (resolving->origin != NULL
                 ? !holds(&resolving->columns, column)
                 : relation->columns[column].type.id != key->fields[i].type.id))
            return false;
        list_push_in(resolving->arena, out, column);
    }
    return true;
}

/* Pairs the fields of 'key.type' with columns: by name if that can be, else by position. */
static bool take_declared_fields(Resolving *resolving)
{
    RecordKey *key = resolving->key;
    bool is_struct = key->format != KEY_PRIMITIVE;
    key->fields = is_struct
                      ? nested_type(key->type.id)->parts
                      : arena_copy(resolving->arena, &(Column){"key", key->type}, sizeof(Column));
    key->field_count = is_struct ? nested_type(key->type.id)->part_count : 1;
    if (resolving->origin != NULL && resolving->columns.count != (size_t)key->field_count)
        return contradict(resolving, "'key.type' and %s differ in their number of columns",
                          resolving->origin);
    ColumnNumbers named = {0};
    if (match_by_name(resolving, &named))
        resolving->columns = named;
    for (size_t i = 0; i < resolving->columns.count; i++) {
        const Column *column = &resolving->relation->columns[resolving->columns.items[i]];
        if (column->type.id != key->fields[i].type.id)
            return error_set(resolving->err, SQLSTATE_DATATYPE_MISMATCH,
                             "key column \"%s\" is of type %s, but 'key.type' has %s", column->name,
                             type_to_name(column->type, resolving->arena),
                             type_to_name(key->fields[i].type, resolving->arena));
    }
    return true;
}

static void derive_fields(Resolving *resolving)
{
    RecordKey *key = resolving->key;
    Column *fields = ARENA_ARRAY(resolving->arena, Column, resolving->columns.count);
    key->fields = fields;
    key->field_count = (int)resolving->columns.count;
    for (int i = 0; i < key->field_count; i++) {
        const Column *column = &resolving->relation->columns[resolving->columns.items[i]];
        fields[i] = (Column){column->name, column->type};
    }
    if (key->field_count == 0 || resolving->relation->kind == RELATION_TABLE)
        return;
    /* Past the limits on nested types, only rowkey() is lost. */
    if (key->format == KEY_PRIMITIVE)
        key->type = fields[0].type;
    else if (!nested_struct_type(fields, key->field_count, &key->type, &(Error){0}))
        key->type = (Type){TYPE_UNKNOWN};
}

static bool check_fields(const Resolving *resolving)
{
    const RecordKey *key = resolving->key;
    for (size_t i = 0; i < resolving->columns.count; i++)
        if (type_holds_json(key->fields[i].type.id))
            return error_set(resolving->err, SQLSTATE_DATATYPE_MISMATCH,
                             "\"%s\" cannot be part of a key, as JSON has no equality",
                             key->fields[i].name);
    if (key->format != KEY_PRIMITIVE || (key->field_count == 0 && resolving->origin == NULL))
        return true;
    if (key->field_count != 1) {
        contradict(resolving, "a primitive key has one column, but %s has %d", resolving->origin,
                   key->field_count);
        return error_hint(resolving->err, "use 'key.format' = 'json'");
    }
    TypeId type = key->type.id;
    if ((type >= TYPE_SMALLINT && type <= TYPE_BIGINT) || type == TYPE_DOUBLE ||
        type == TYPE_VARCHAR)
        return true;
    error_set(resolving->err, SQLSTATE_DATATYPE_MISMATCH, "a primitive key cannot be of type %s",
              type_to_name(key->type, resolving->arena));
    return error_hint(resolving->err, "use SMALLINT, INTEGER, BIGINT, DOUBLE or VARCHAR, or a "
                                      "STRUCT with 'key.format' = 'json'");
}

static bool choose_excluded(Resolving *resolving)
{
    const Relation *relation = resolving->relation;
    ColumnNumbers listed = {0};
    if (property(resolving, KEY_ONLY_PROPERTY) == NULL)
        return true;
    if (!read_columns(resolving, KEY_ONLY_PROPERTY, &listed))
        return false;
    bool *excluded = ARENA_ARRAY(resolving->arena, bool, relation->column_count);
    resolving->key->excluded = excluded;
    for (size_t i = 0; i < listed.count; i++) {
        excluded[listed.items[i]] = true;
        if (!holds(&resolving->columns, listed.items[i])) {
            contradict(resolving, "column \"%s\" is left out of the value, but is not in the key",
                       relation->columns[listed.items[i]].name);
            return error_hint(resolving->err, "name it in 'key.columns' too");
        }
    }
    return listed.count < (size_t)relation->column_count ||
           contradict(resolving, "'value.columns.exclude' leaves no column for the value");
}

bool keys_resolve(const Relation *relation, const ColumnNumbers *partition, Arena *arena,
                  RecordKey *out, Error *err)
{
    *out = (RecordKey){0};
    Resolving resolving = {relation, arena, err, out};
    const char *declared = property(&resolving, KEY_TYPE_PROPERTY);
    if (!choose_columns(&resolving, partition))
        return false;
    if (declared != NULL && !type_parse(declared, &out->type, err))
        return error_prefix(err, "property \"key.type\"");
    if (!choose_format(&resolving) || (declared != NULL && !take_declared_fields(&resolving)))
        return false;
    if (declared == NULL)
        derive_fields(&resolving);
    out->columns = resolving.columns.count > 0 ? resolving.columns.items : NULL;
    return check_fields(&resolving) && choose_excluded(&resolving);
}

const char *keys_column_list(const Relation *relation, const RecordKey *key, Arena *arena)
{
    Buffer list = {0};
    for (int i = 0; key->columns != NULL && i < key->field_count; i++) {
        const char *name = relation->columns[key->columns[i]].name;
        const char *quote = strpbrk(name, "\"`, \t\r\n") != NULL ? "\"" : "";
        buffer_printf(&list, "%s%s", i > 0 ? "," : "", quote);
        for (; *name != '\0'; name++)
            buffer_printf(&list, *name == '"' ? "\"%c" : "%c", *name);
        buffer_append_text(&list, quote);
    }
    const char *text = arena_strdup(arena, buffer_text(&list));
    buffer_deinit(&list);
    return text;
}

bool keys_metadata_type(Type *out, Error *err)
{
    static const Column fields[] = {
        [METADATA_TOPIC] = {"topic", {TYPE_VARCHAR}},
        [METADATA_PARTITION] = {"partition", {TYPE_INTEGER}},
        [METADATA_OFFSET] = {"offset", {TYPE_BIGINT}},
        [METADATA_TIMESTAMP_TYPE] = {"timestamp_type", {TYPE_VARCHAR}},
    };
    return nested_struct_type(fields, METADATA_FIELD_COUNT, out, err);
}
