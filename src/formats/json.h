/* The JSON format: one object per record. */
#pragma once

#include "formats/format.h"

extern const Format json_format;

/* Each implies those before it. */
typedef enum InstructionSet {
    INSTRUCTIONS_PORTABLE,
    INSTRUCTIONS_AVX2,
} InstructionSet;

InstructionSet json_best_instructions(void);
void *json_decoder_create_with(const Layout *layout, InstructionSet instructions);
/* As Format describes them. */
const void *json_create_encoder(const Layout *layout, Arena *arena, Error *err);
bool json_encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out, Error *err);
