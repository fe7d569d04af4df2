#include "formats/protobuf/json_form.h"

#include "types/excerpt.h"
#include "types/json_value.h"

static bool mismatch(Writing *writing, const ProtoField *field, const Token *json)
{
    return error_set(writing->err, SQLSTATE_DATATYPE_MISMATCH,
                     "cannot write JSON %s to field \"%s\" of type %s",
                     excerpt_of(token_text(json)).text, field->name,
                     proto_field_describe(field, field->repeated, &writing->scratch));
}

static bool write_leaf(Writing *writing, const ProtoField *field, const Token *json)
{
    TypeId held = leaf_type(field).id;
    Value value = {0};
    if (json->kind == TOKEN_NULL)
        return mismatch(writing, field, json);
    return value_from_json((Type){held}, json, &writing->scratch, &value, writing->err) &&
           leaf_write(writing, field, held, &value);
}

/* The fields of google.protobuf.Value are in this order. */
static bool write_choice(Writing *writing, const ProtoField *choices, const Token *json)
{
    enum {
        AS_NULL,
        AS_NUMBER,
        AS_STRING,
        AS_BOOLEAN,
        AS_STRUCT,
        AS_LIST
    };
    if (json->kind == TOKEN_NULL)
        return leaf_write(writing, &choices[AS_NULL], TYPE_INTEGER, &(Value){0});
    int choice = token_is_number(json)         ? AS_NUMBER
                 : token_is_string(json)       ? AS_STRING
                 : json->kind == TOKEN_BOOLEAN ? AS_BOOLEAN
                 : token_is_object(json)       ? AS_STRUCT
                                               : AS_LIST;
    return json_form_write(writing, &choices[choice], false, json);
}

/* Puts each member at the index of its field. */
static bool place_members(Writing *writing, const ProtoMessage *message, const Token *object,
                          Token *members)
{
    for (JsonWalk walk = json_walk(object); json_next(&walk);) {
        Slice name = {"", 0};
        const ProtoField *field = json_unquote(&walk.key, &writing->scratch, &name)
                                      ? proto_message_field(message, name)
                                      : NULL;
        if (field == NULL)
            return proto_no_such_field(message, excerpt_of(name).text, writing->err);
        members[field - message->fields.items] = walk.value;
    }
    return true;
}

static bool write_object(Writing *writing, const ProtoMessage *message, const Token *object)
{
    ArenaMark mark = arena_mark(&writing->scratch);
    Token *members = ARENA_ARRAY(&writing->scratch, Token, message->fields.count);
    const ProtoField **chosen = NULL;
    if (!place_members(writing, message, object, members))
        return false;
    for (size_t i = 0; i < message->fields.count; i++) {
        const ProtoField *field = message->by_number[i];
        const Token *member = &members[field - message->fields.items];
        bool is_set = member->kind != TOKEN_ABSENT &&
                      (member->kind != TOKEN_NULL ||
                       (proto_field_means(field, MEANING_JSON_VALUE) && !field->repeated));
        if (!writing_note_field(writing, message, field, is_set, &chosen) ||
            (is_set && !json_form_write(writing, field, false, member)))
            return false;
    }
    arena_rewind(&writing->scratch, mark);
    return true;
}

static bool write_contents(Writing *writing, const ProtoField *field, const Token *json)
{
    const ProtoField *fields = field->message->fields.items;
    if (field->message->meaning == MEANING_JSON_VALUE)
        return write_choice(writing, fields, json);
    if (field->message->meaning == MEANING_WRAPPER)
        return (json->kind == TOKEN_NULL && proto_field_is_nullable(fields)) ||
               json_form_write(writing, fields, false, json);
    return token_is_object(json) ? write_object(writing, field->message, json)
                                 : mismatch(writing, field, json);
}

static bool write_single(Writing *writing, const ProtoField *field, const Token *json)
{
    if (leaf_type(field).id != TYPE_UNKNOWN)
        return write_leaf(writing, field, json);
    WireOpening opening;
    if (!writing_open(writing, field, &opening) || !write_contents(writing, field, json))
        return false;
    writing_close(writing, opening);
    return true;
}

static bool write_entry(Writing *writing, const ProtoField *map, const JsonWalk *member)
{
    const ProtoField *key = map->message->fields.items;
    WireOpening opening;
    if (!writing_open(writing, map, &opening) || !write_leaf(writing, key, &member->key) ||
        !write_single(writing, key + 1, &member->value))
        return false;
    writing_close(writing, opening);
    return true;
}

bool json_form_write(Writing *writing, const ProtoField *field, bool as_element, const Token *json)
{
    if (as_element || !field->repeated)
        return write_single(writing, field, json);
    bool is_map = proto_field_is_map(field);
    if (is_map ? !token_is_object(json) : !token_is_array(json))
        return mismatch(writing, field, json);
    JsonWalk walk = json_walk(json);
    if (!json_next(&walk))
        return true;
    WireOpening run =
        field->packed ? wire_open(field->number, WIRE_SIZED, writing->out) : (WireOpening){0};
    do {
        if (is_map ? !write_entry(writing, field, &walk)
                   : !write_single(writing, field, &walk.value))
            return false;
    } while (json_next(&walk));
    if (field->packed)
        wire_close(run, writing->out);
    return true;
}
