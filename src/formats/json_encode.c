/* Writes rows as compact JSON objects, each on one line. */
#include "formats/json.h"
#include "types/json_value.h"
#include "types/number.h"

#include <strings.h>

#define NAME_STRIDE 32

typedef struct Encoder {
    int column_count;
    JsonStyle style;
    const char *names;   /* `{"name":` and then `,"name":` for each column, then padding. */
    size_t *name_starts; /* One more than there are names. */
} Encoder;

/* The commonest types are written here, and save a call. */
static ALWAYS_INLINE void write_value(const Vector *vector, uint32_t row, const JsonStyle *style,
                                      Buffer *out)
{
    if (type_is_integer(vector->type) && !vector_is_null(vector, row)) {
        char *room = buffer_reserve(out, NUMBER_TEXT_SIZE);
        out->length += integer_print(room, ((const int64_t *)vector->values)[row]) - room;
    } else if (vector->type == TYPE_VARCHAR && !vector_is_null(vector, row)) {
        json_write_string(((const Slice *)vector->values)[row], out);
    } else {
        Value value = vector_get(vector, row);
        value_to_json(vector->type, &value, style, out);
    }
}

static ALWAYS_INLINE void write_name(const Encoder *encoder, int column, Buffer *out)
{
    const char *name = encoder->names + encoder->name_starts[column];
    size_t length = encoder->name_starts[column + 1] - encoder->name_starts[column];
    char *room = buffer_reserve(out, length + NAME_STRIDE);
    for (size_t done = 0; done < length; done += NAME_STRIDE)
        memcpy(room + done, name + done, NAME_STRIDE);
    out->length += length;
}

const void *json_create_encoder(const Layout *layout, Arena *arena, Error *err UNUSED)
{
    const char *times = properties_text(&layout->encoding.options, "timestamp.format", "sql");
    Encoder *encoder = ARENA_NEW(arena, Encoder);
    *encoder = (Encoder){layout->column_count,
                         {.in_record = true, .iso8601 = strcasecmp(times, "iso8601") == 0}};
    encoder->name_starts = ARENA_ARRAY(arena, size_t, layout->column_count + 1);
    Buffer names = {0};
    for (int i = 0; i < layout->column_count; i++) {
        buffer_append_byte(&names, i == 0 ? '{' : ',');
        json_write_string(slice_of(layout->columns[i].name), &names);
        buffer_append_byte(&names, ':');
        encoder->name_starts[i + 1] = names.length;
    }
    memset(buffer_extend(&names, NAME_STRIDE), 0, NAME_STRIDE);
    encoder->names = arena_copy(arena, names.data, names.length);
    buffer_deinit(&names);
    return encoder;
}

bool json_encode(const void *context, const Vector *columns, uint32_t row, Buffer *out,
                 Error *err UNUSED)
{
    const Encoder *encoder = context;
    if (encoder->column_count == 0)
        buffer_append_byte(out, '{');
    for (int i = 0; i < encoder->column_count; i++) {
        write_name(encoder, i, out);
        write_value(&columns[i], row, &encoder->style, out);
    }
    buffer_append_byte(out, '}');
    return true;
}
