/* Records of one message, straight to columns. One thread at a time. */
#pragma once

#include "formats/format.h"
#include "formats/protobuf/schema.h"

/* Takes over the arena, which holds the message. */
void *proto_decoder_create_take(const ProtoMessage *message, Arena *arena);
void proto_decoder_destroy(void *decoder);
void proto_decode(void *decoder, const Slice *payloads, uint32_t from, uint32_t to,
                  RowBuilder *rows);
