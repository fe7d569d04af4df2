#include "formats/json_struct.h"

#include "types/json_value.h"
#include "types/struct_columns.h"

static uint64_t scanned_rows(const InnerScanner *inner, const Token *tokens, uint64_t rows)
{
    uint64_t found = 0;
    for (rows &= inner->scanned; rows != 0; rows &= rows - 1) {
        int row = __builtin_ctzll(rows);
        found |= (uint64_t)(tokens[row].start == inner->starts[row]) << row;
    }
    return found;
}

/* Takes out of *rows those whose value does not fit. */
static Vector convert_field(InnerScanner *inner, int field, uint64_t *rows)
{
    Arena *scratch = &inner->scratch;
    Type type = inner->layout.columns[field].type;
    const Token *tokens = inner->chunk.tokens[field];
    Vector vector = vector_create(type.id, CHUNK_ROWS, scratch);
    uint32_t count = CHUNK_ROWS - (uint32_t)__builtin_clzll(*rows);
    uint64_t others =
        *rows & json_convert_usual(type, (TokenColumn){tokens, 0, count}, vector.values);
    others &= ~json_convert_structs(&inner->chunk, field, others, vector.values, scratch);
    for (; others != 0; others &= others - 1) {
        uint32_t row = (uint32_t)__builtin_ctzll(others);
        Value value = {.is_null = token_is_sql_null(type.id, &tokens[row])};
        Error repeated_later;
        if (value.is_null || value_from_json(type, &tokens[row], scratch, &value, &repeated_later))
            vector_set(&vector, row, &value, CHUNK_ROWS, scratch);
        else
            *rows &= ~(UINT64_C(1) << row);
    }
    return vector;
}

uint64_t json_convert_structs(ChunkScanner *chunk, int column, uint64_t good, Slice *values,
                              Arena *arena)
{
    InnerScanner *inner = chunk->inner[column];
    uint64_t rows = inner == NULL ? 0 : scanned_rows(inner, chunk->tokens[column], good);
    if (rows == 0)
        return 0;
    Vector *fields = ARENA_ARRAY(&inner->scratch, Vector, inner->layout.column_count);
    for (int i = 0; rows != 0 && i < inner->layout.column_count; i++)
        fields[i] = convert_field(inner, i, &rows);

    uint16_t listed[CHUNK_ROWS];
    uint32_t count = 0;
    for (uint64_t left = rows; left != 0; left &= left - 1)
        listed[count++] = (uint16_t)__builtin_ctzll(left);
    TypeId type = chunk->fields.layout->columns[column].type.id;
    bool ok = count > 0 && structs_from_columns(type, fields, listed, count, arena, values);
    arena_reset(&inner->scratch);
    return ok ? rows : 0;
}
