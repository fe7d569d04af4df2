/* The JSON record format: one object per record. format.h describes these functions. */
#pragma once

#include "formats/format.h"

/* Each implies those before it. */
typedef enum InstructionSet {
    INSTRUCTIONS_PORTABLE,
    INSTRUCTIONS_AVX2,
} InstructionSet;

InstructionSet json_best_instructions(void);
Decoder *json_decoder_create_with(const RecordLayout *layout, InstructionSet instructions);
Decoder *json_decoder_create(const RecordLayout *layout);
void json_decoder_destroy(Decoder *decoder);
void json_decode(Decoder *decoder, const Record *records, uint32_t count, const bool *wanted,
                 Arena *arena, Decoded *out);
MUST_CHECK bool json_encode(const RecordLayout *layout, const Batch *batch,
                            const int64_t *timestamps_us, Buffer *out, uint32_t *failed_row,
                            Error *err);
