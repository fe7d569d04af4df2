#include "formats/protobuf/shortcut.h"

static Shortcut choose_for_timestamp(const ProtoField *field, Type type)
{
    static const uint32_t units_ns[] = {1000000000, 100000000, 10000000, 1000000, 100000, 10000};
    bool rounds = type.modified && type.precision < (int32_t)LENGTH_OF(units_ns);
    uint32_t unit_ns = rounds ? units_ns[type.precision] : 1;
    if (proto_field_means(field, MEANING_TIMESTAMP))
        return (Shortcut){SHORTCUT_TIMESTAMP, unit_ns};
    bool counts_ms = field->type == PROTO_INT64 && unit_ns <= 1000000;
    return (Shortcut){counts_ms ? SHORTCUT_EPOCH_MS : SHORTCUT_NONE};
}

Shortcut shortcut_choose(const Binding *part)
{
    static const ShortcutKind unconverted[PROTO_TYPE_COUNT] = {
        [PROTO_INT64] = SHORTCUT_INT64,      [PROTO_INT32] = SHORTCUT_INT32,
        [PROTO_UINT32] = SHORTCUT_UINT32,    [PROTO_SINT64] = SHORTCUT_SINT64,
        [PROTO_SFIXED64] = SHORTCUT_FIXED64, [PROTO_DOUBLE] = SHORTCUT_FIXED64,
        [PROTO_BOOL] = SHORTCUT_BOOLEAN,     [PROTO_BYTES] = SHORTCUT_BYTES,
        [PROTO_STRING] = SHORTCUT_TEXT,
    };
    if (part->kind != BINDING_LEAF || part->field->oneof != 0)
        return (Shortcut){SHORTCUT_NONE};
    TypeId to = part->type.id;
    if (to == TYPE_TIMESTAMP || to == TYPE_TIMESTAMPTZ)
        return choose_for_timestamp(part->field, part->type);
    if (part->field->type == PROTO_UINT64 && to == TYPE_BIGINT)
        return (Shortcut){SHORTCUT_UINT64};
    return (Shortcut){part->converts ? SHORTCUT_NONE : unconverted[part->field->type]};
}
