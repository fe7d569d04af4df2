#include "formats/protobuf/protobuf.h"

#include "formats/protobuf/schema.h"

bool protobuf_list_messages(Slice descriptor_set, Arena *arena, ProtobufNames *out, Error *err)
{
    ProtoSchema schema = {0};
    if (!proto_schema_add_set(&schema, descriptor_set, arena, err) ||
        !proto_schema_link(&schema, arena, err))
        return false;
    *out = (ProtobufNames){0};
    list_each (message, &schema.messages)
        if ((*message)->file == NULL && (*message)->meaning != MEANING_MAP_ENTRY)
            list_push_in(arena, out, (*message)->name);
    return true;
}
