/* Protobuf records, described by a descriptor set or by a schema registry. */
#pragma once

#include "formats/format.h"

typedef List(const char *) ProtobufNames;

/* Checks a FileDescriptorSet, and gives the full names of its own messages, in order.
 * Thread: any. */
MUST_CHECK bool protobuf_list_messages(Slice descriptor_set, Arena *arena, ProtobufNames *out,
                                       Error *err);
