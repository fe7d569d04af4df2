/* Links a schema, and looks things up in it. */
#include "formats/protobuf/schema.h"

#include "base/suggest.h"
#include "formats/protobuf/gather.h"
#include "types/scan.h"

#include <stdio.h>

const ProtoTypeInfo proto_types[PROTO_TYPE_COUNT] = {
    [PROTO_DOUBLE] = {"double", WIRE_FIXED64, {TYPE_DOUBLE}},
    [PROTO_FLOAT] = {"float", WIRE_FIXED32, {TYPE_REAL}},
    [PROTO_INT32] = {"int32", WIRE_VARINT, {TYPE_INTEGER}},
    [PROTO_SINT32] = {"sint32", WIRE_VARINT, {TYPE_INTEGER}},
    [PROTO_SFIXED32] = {"sfixed32", WIRE_FIXED32, {TYPE_INTEGER}},
    [PROTO_UINT32] = {"uint32", WIRE_VARINT, {TYPE_BIGINT}},
    [PROTO_FIXED32] = {"fixed32", WIRE_FIXED32, {TYPE_BIGINT}},
    [PROTO_INT64] = {"int64", WIRE_VARINT, {TYPE_BIGINT}},
    [PROTO_SINT64] = {"sint64", WIRE_VARINT, {TYPE_BIGINT}},
    [PROTO_SFIXED64] = {"sfixed64", WIRE_FIXED64, {TYPE_BIGINT}},
    [PROTO_UINT64] = {"uint64", WIRE_VARINT, {TYPE_DECIMAL, true, 20}},
    [PROTO_FIXED64] = {"fixed64", WIRE_FIXED64, {TYPE_DECIMAL, true, 20}},
    [PROTO_BOOL] = {"bool", WIRE_VARINT, {TYPE_BOOLEAN}},
    [PROTO_STRING] = {"string", WIRE_SIZED, {TYPE_VARCHAR}},
    [PROTO_BYTES] = {"bytes", WIRE_SIZED, {TYPE_VARBINARY}},
    [PROTO_ENUM] = {"enum", WIRE_VARINT, {TYPE_VARCHAR}},
    [PROTO_MESSAGE] = {"message", WIRE_SIZED},
    [PROTO_GROUP] = {"group", WIRE_GROUP},
};

static bool is_word_character(char c)
{
    return char_is_letter(c) || char_is_digit(c) || c == '_';
}

bool proto_is_identifier(Slice name)
{
    return !char_is_digit(scan_peek(name)) && scan_while(&name, is_word_character).length > 0 &&
           name.length == 0;
}

const char *proto_field_type_name(const ProtoField *field)
{
    return field->message != NULL       ? field->message->name
           : field->enumeration != NULL ? field->enumeration->name
                                        : proto_types[field->type].name;
}

const char *proto_field_describe(const ProtoField *field, bool as_repeated, Arena *arena)
{
    if (!as_repeated)
        return proto_field_type_name(field);
    if (!proto_field_is_map(field))
        return arena_printf(arena, "repeated %s", proto_field_type_name(field));
    const ProtoField *key = field->message->fields.items;
    return arena_printf(arena, "map<%s, %s>", proto_field_type_name(key),
                        proto_field_type_name(key + 1));
}

/* Messages and enums both begin with their names, so one order and one search serve both. */
static int compare_names(const void *left, const void *right)
{
    return strcmp(**(const char *const *const *)left, **(const char *const *const *)right);
}

static const void *find_named(const void *items, size_t count, const char *name)
{
    const char **key = &name;
    const void *const *found = count == 0
                                   ? NULL
                                   : (const void *const *)bsearch((const void *)&key, items, count,
                                                                  sizeof key, compare_names);
    return found == NULL ? NULL : *found;
}

static bool take_type(const ProtoSchema *schema, const char *name, ProtoField *field)
{
    field->message = find_named((void *)schema->messages.items, schema->messages.count, name);
    if (field->message == NULL)
        field->enumeration = find_named((void *)schema->enums.items, schema->enums.count, name);
    return field->message != NULL || field->enumeration != NULL;
}

/* protoc writes full names. A registry may leave them as they were typed, relative to a scope. */
static bool resolve_type(const ProtoSchema *schema, const char *scope, ProtoField *field)
{
    if (field->type_name[0] == '.')
        return take_type(schema, field->type_name + 1, field);
    for (size_t length = strlen(scope); length > 0; length--) {
        if (scope[length] != '.' && scope[length] != '\0')
            continue;
        char name[2 * PROTO_MAX_NAME_LENGTH + 8];
        snprintf(name, sizeof name, "%.*s.%s", (int)length, scope, field->type_name);
        if (take_type(schema, name, field))
            return true;
    }
    return take_type(schema, field->type_name, field);
}

static bool link_field(const ProtoSchema *schema, const ProtoMessage *owner, ProtoField *field,
                       Error *err)
{
    bool named = field->type == PROTO_NAMED || field->type == PROTO_MESSAGE ||
                 field->type == PROTO_GROUP || field->type == PROTO_ENUM;
    if (named && !resolve_type(schema, owner->name, field)) {
        error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                  "type \"%s\" of field \"%s.%s\" is not in the Protobuf descriptor",
                  field->type_name + (field->type_name[0] == '.'), owner->name, field->name);
        return error_hint(err, "give protoc the option --include_imports");
    }
    if (field->enumeration != NULL)
        field->type = PROTO_ENUM;
    if (field->message != NULL) {
        bool in_map =
            owner->meaning == MEANING_MAP_ENTRY || proto_field_means(field, MEANING_MAP_ENTRY);
        bool group = field->type == PROTO_GROUP || (field->delimited && !in_map);
        field->type = group ? PROTO_GROUP : PROTO_MESSAGE;
    }
    field->has_presence |= field->message != NULL || owner->meaning == MEANING_MAP_ENTRY;
    field->packed &= proto_field_is_packable(field);
    return true;
}

static int compare_field_numbers(const void *left, const void *right)
{
    return (int)(*(const ProtoField *const *)left)->number -
           (int)(*(const ProtoField *const *)right)->number;
}

static bool is_valid_map_entry(const ProtoMessage *entry)
{
    const ProtoField *fields = entry->fields.items;
    return entry->fields.count == 2 && fields[0].number == 1 && fields[1].number == 2 &&
           fields[0].message == NULL && !fields[0].repeated && !fields[1].repeated &&
           entry->oneof_count == 0;
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), size = strlen(suffix);
    return length >= size && strcmp(text + length - size, suffix) == 0;
}

/* The form that derive.c gives to nullable lists and elements. */
static bool is_derived_wrapper(const ProtoMessage *message)
{
    return message->fields.count == 1 && strcmp(message->fields.items[0].name, "value") == 0 &&
           (ends_with(message->name, "RepeatedWrapper") ||
            ends_with(message->name, "ElementWrapper"));
}

static bool link_message(const ProtoSchema *schema, ProtoMessage *message, Arena *arena, Error *err)
{
    size_t count = message->fields.count;
    message->by_number = ARENA_ARRAY(arena, const ProtoField *, count);
    for (size_t i = 0; i < count; i++) {
        message->by_number[i] = &message->fields.items[i];
        if (!link_field(schema, message, &message->fields.items[i], err))
            return false;
    }
    qsort((void *)message->by_number, count, sizeof(ProtoField *), compare_field_numbers);
    for (size_t i = 1; i < count; i++)
        if (message->by_number[i - 1]->number == message->by_number[i]->number)
            return error_set(err, SQLSTATE_INVALID_BINARY,
                             "invalid Protobuf descriptor: message \"%s\" uses number %u twice",
                             message->name, message->by_number[i]->number);
    if (message->meaning == MEANING_MAP_ENTRY && !is_valid_map_entry(message))
        return error_set(err, SQLSTATE_INVALID_BINARY,
                         "invalid Protobuf descriptor: map entry \"%s\" is not a key and a value",
                         message->name);
    if (is_derived_wrapper(message))
        message->meaning = MEANING_WRAPPER;
    message->all_cells = cell_plan_create(message, NULL, arena);
    return true;
}

static int compare_enum_values(const void *left, const void *right)
{
    const ProtoEnumValue *first = *(const ProtoEnumValue *const *)left;
    const ProtoEnumValue *second = *(const ProtoEnumValue *const *)right;
    if (first->number != second->number)
        return first->number < second->number ? -1 : 1;
    return (first > second) - (first < second);
}

static void link_enum(ProtoEnum *enumeration, Arena *arena)
{
    size_t count = enumeration->values.count;
    enumeration->by_number = ARENA_ARRAY(arena, const ProtoEnumValue *, count);
    for (size_t i = 0; i < count; i++)
        enumeration->by_number[i] = &enumeration->values.items[i];
    qsort((void *)enumeration->by_number, count, sizeof(ProtoEnumValue *), compare_enum_values);
}

/* Of two messages with one name, the one that is built in comes first. */
static int compare_messages(const void *left, const void *right)
{
    int order = compare_names(left, right);
    return order != 0 ? order
                      : ((*(const ProtoMessage *const *)left)->file == NULL) -
                            ((*(const ProtoMessage *const *)right)->file == NULL);
}

bool proto_schema_link(ProtoSchema *schema, Arena *arena, Error *err)
{
    proto_schema_add_well_known(schema, arena);
    ProtoMessages all = schema->messages;
    qsort((void *)all.items, all.count, sizeof(ProtoMessage *), compare_messages);
    qsort((void *)schema->enums.items, schema->enums.count, sizeof(ProtoEnum *), compare_names);
    /* Descriptor sets join by concatenation, so one may hold a file twice. */
    schema->messages = (ProtoMessages){0};
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || strcmp(all.items[i - 1]->name, all.items[i]->name) != 0)
            list_push_in(arena, &schema->messages, all.items[i]);
    list_each (enumeration, &schema->enums)
        link_enum(*enumeration, arena);
    list_each (message, &all)
        if (!link_message(schema, *message, arena, err))
            return false;
    return true;
}

const ProtoMessage *proto_schema_find(const ProtoSchema *schema, const char *name, Error *err)
{
    const ProtoMessage *found =
        find_named((void *)schema->messages.items, schema->messages.count, name);
    if (found == NULL)
        error_set(err, SQLSTATE_UNDEFINED_OBJECT, "Protobuf message \"%s\" does not exist", name);
    return found;
}

const ProtoField *proto_message_field(const ProtoMessage *message, Slice name)
{
    const ProtoField *found = NULL;
    list_each (field, &message->fields) {
        if (slice_equals(name, slice_of(field->name)))
            return field;
        if (found == NULL && slice_is_word(name, field->name))
            found = field;
    }
    return found;
}

bool proto_no_such_field(const ProtoMessage *message, const char *name, Error *err)
{
    Suggestion suggestion = {.typed = name};
    list_each (field, &message->fields)
        suggestion_consider(&suggestion, field->name);
    error_set(err, SQLSTATE_UNDEFINED_COLUMN, "Protobuf message \"%s\" has no field \"%s\"",
              message->name, name);
    return suggestion_hint(&suggestion, err);
}

const ProtoEnumValue *proto_enum_by_number(const ProtoEnum *enumeration, int32_t number)
{
    size_t low = 0, count = enumeration->values.count;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (enumeration->by_number[middle]->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && enumeration->by_number[low]->number == number
               ? enumeration->by_number[low]
               : NULL;
}

const ProtoEnumValue *proto_enum_by_name(const ProtoEnum *enumeration, Slice name)
{
    list_each (value, &enumeration->values)
        if (slice_equals(name, slice_of(value->name)))
            return value;
    return NULL;
}
