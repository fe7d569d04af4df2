/* Protobuf records, described by a descriptor set or by a schema registry.
 *
 * schema.h holds what descriptors say, and binding.h lines a message up with SQL types. Reading
 * goes through gather.h, read.h and decode.h, and writing through encode.h. Both leave single
 * values to leaf.h, and what no SQL type describes to json_form.h. */
#pragma once

#include "formats/format.h"

extern const Format protobuf_format;

typedef List(const char *) ProtobufNames;

/* Checks a FileDescriptorSet, and gives the full names of its own messages, in order.
 * Thread: any. */
MUST_CHECK bool protobuf_list_messages(Slice descriptor_set, Arena *arena, ProtobufNames *out,
                                       Error *err);
/* As Format.columns_of_schema(), for the message that a frame names. Thread: any. */
MUST_CHECK bool protobuf_columns_of_writer(const Layout *layout, const WriterSchema *writer,
                                           Arena *arena, ColumnList *out, Error *err);
