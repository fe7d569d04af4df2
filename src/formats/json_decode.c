/* Decodes a chunk of records at a time, while they are in the cache, in two passes. The first finds
 * each column's values (json_scan.h). The second converts the wanted columns, each in a loop of its
 * own (json_convert.h). */
#include "formats/json_struct.h"

void *json_decoder_create_with(const Layout *layout, InstructionSet instructions)
{
    ChunkScanner *chunk = NEW(ChunkScanner);
    chunk_scanner_init(chunk, layout, instructions);
    return chunk;
}

static void *create_decoder(const Layout *layout, const WriterSchema *writer UNUSED,
                            Error *err UNUSED)
{
    return json_decoder_create_with(layout, json_best_instructions());
}

static void destroy_decoder(void *decoder)
{
    chunk_scanner_deinit(decoder);
    free(decoder);
}

static void decode(void *decoder, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows)
{
    ChunkScanner *chunk = decoder;
    for (uint32_t first = from; first < to; first += CHUNK_ROWS) {
        uint32_t count = MIN(to - first, CHUNK_ROWS);
        uint64_t good = chunk_scanner_read(chunk, payloads + first, count, rows, first);
        for (int i = 0; i < rows->column_count; i++) {
            if (!rows->wanted[i])
                continue;
            uint64_t done =
                chunk->inner[i] == NULL
                    ? 0
                    : json_convert_structs(chunk, i, good, (Slice *)rows->vectors[i].values + first,
                                           rows->arena);
            json_convert_column((TokenColumn){chunk->tokens[i], first, count}, good & ~done, i,
                                rows);
        }
    }
}

const Format json_format = {
    .name = "JSON",
    .create_decoder = create_decoder,
    .destroy_decoder = destroy_decoder,
    .decode = decode,
    .create_encoder = json_create_encoder,
    .encode = json_encode,
};
