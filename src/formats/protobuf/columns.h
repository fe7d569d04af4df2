/* Columns from a message, and a message from columns. Results are in the arena. Thread: any. */
#pragma once

#include "formats/format.h"
#include "formats/protobuf/schema.h"

MUST_CHECK bool proto_columns_of_message(const ProtoMessage *message, Arena *arena, ColumnList *out,
                                         Error *err);
/* The text of a .proto file, whose first message holds every value of the columns, NULL too. It
 * imports only what a registry has built in. */
MUST_CHECK bool proto_file_of_columns(const Layout *layout, const char *name, Arena *arena,
                                      Slice *out, Error *err);
/* The same as a FileDescriptorProto, with only what schema.h needs. */
MUST_CHECK bool proto_descriptor_of_columns(const Layout *layout, const char *name, Arena *arena,
                                            Slice *out, Error *err);
