/* Rows as records of one message, in the form that the official serializers give: fields in the
 * order of their numbers. Thread: any. */
#pragma once

#include "formats/format.h"
#include "formats/protobuf/schema.h"

/* If `framed`, each record begins with the message's indexes, as a registry's frame ends. */
MUST_CHECK const void *proto_encoder_create(const Layout *layout, const ProtoMessage *message,
                                            bool framed, Arena *arena, Error *err);
MUST_CHECK bool proto_encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                             Error *err);
