/* Records mostly repeat their schema byte for byte, so it is parsed only when it changes. */
#include "formats/debezium/connect_json.h"

#include "formats/json_convert.h"
#include "formats/json_scan.h"
#include "formats/schema_frame.h"
#include "types/scan.h"

typedef struct Decoder {
    const Layout *layout;
    Column within;
    Layout outer_layout; /* Of that one column. */
    ChunkScanner outer, inner;
    Buffer schema;  /* The text that `fields` is for; empty for none. */
    Buffer opening; /* All before the payload of the last wrapper that ended with it. */
    Arena arena;
    const ConnectField **fields;
} Decoder;

typedef struct Wrapper {
    Slice schema, payload;
    Slice opening;     /* Empty unless the payload comes last. */
    bool keeps_schema; /* It is known to be the decoder's, and `schema` is not set. */
} Wrapper;

static void adopt_schema(Decoder *decoder, Slice text)
{
    const Layout *layout = decoder->layout;
    Arena *arena = &decoder->arena;
    arena_reset(arena);
    decoder->schema.length = decoder->opening.length = 0;
    buffer_append_slice(&decoder->schema, text);
    Token schema = text.length > 0 ? json_token(text) : (Token){0};
    if (layout->within != NULL)
        schema = connect_schema_field(schema, layout->within, arena);
    decoder->fields = ARENA_ARRAY(arena, const ConnectField *, layout->column_count);
    for (int i = 0; i < layout->column_count; i++) {
        const Column *column = &layout->columns[i];
        decoder->fields[i] =
            connect_field_create(column->type, connect_schema_field(schema, column->name, arena),
                                 &layout->encoding.options, arena);
    }
}

static void *create_decoder(const Layout *layout, const WriterSchema *writer UNUSED,
                            Error *err UNUSED)
{
    Decoder *decoder = NEW(Decoder);
    decoder->layout = layout;
    decoder->within = (Column){layout->within, {TYPE_JSON}};
    decoder->outer_layout = (Layout){&decoder->within, layout->within != NULL};
    chunk_scanner_init(&decoder->outer, &decoder->outer_layout, json_best_instructions());
    chunk_scanner_init(&decoder->inner, layout, json_best_instructions());
    adopt_schema(decoder, (Slice){0});
    return decoder;
}

static void destroy_decoder(void *context)
{
    Decoder *decoder = context;
    chunk_scanner_deinit(&decoder->outer);
    chunk_scanner_deinit(&decoder->inner);
    buffer_deinit(&decoder->schema);
    buffer_deinit(&decoder->opening);
    arena_deinit(&decoder->arena);
    free(decoder);
}

static bool may_be_wrapped(Slice text)
{
    if (!scan_char(&text, '{'))
        return false;
    text = slice_trim(text);
    return slice_starts_with(text, slice_of("\"schema\"")) ||
           slice_starts_with(text, slice_of("\"payload\""));
}

/* Text that is not a wrapper, or is malformed, is its own payload. */
static Wrapper unwrap(const Decoder *decoder, Slice text)
{
    if (text.data == NULL)
        return (Wrapper){.keeps_schema = true};
    if (schema_frame_begins(text))
        text = (Slice){text.data + SCHEMA_FRAME_SIZE, text.length - SCHEMA_FRAME_SIZE};
    text = slice_trim(text);
    size_t known = decoder->opening.length;
    if (known > 0 && known < text.length && text.data[text.length - 1] == '}' &&
        slice_starts_with(text, buffer_slice(&decoder->opening)))
        return (Wrapper){.payload = {text.data + known, text.length - known - 1},
                         .keeps_schema = true};
    Token object;
    Wrapper wrapper = {0};
    if (!may_be_wrapped(text) || !json_parse(text, &object, &(Error){0}))
        return (Wrapper){.payload = text};
    for (JsonWalk walk = json_walk(&object); json_next(&walk);) {
        Slice name = token_between_quotes(&walk.key);
        wrapper.opening.length = 0;
        if (slice_equals(name, slice_of("schema"))) {
            wrapper.schema = token_text(&walk.value);
        } else if (slice_equals(name, slice_of("payload"))) {
            wrapper.payload = token_text(&walk.value);
            wrapper.opening = (Slice){text.data, (size_t)(walk.value.start - text.data)};
        } else {
            return (Wrapper){.payload = text};
        }
    }
    return wrapper.schema.data != NULL && wrapper.payload.data != NULL ? wrapper
                                                                       : (Wrapper){.payload = text};
}

/* Narrows each text to its object `within`. */
static void descend(Decoder *decoder, Slice *texts, uint32_t first, uint32_t count,
                    RowBuilder *rows)
{
    uint64_t good = chunk_scanner_read(&decoder->outer, texts, count, rows, first);
    for (uint32_t i = 0; i < count; i++) {
        const Token *token = &decoder->outer.tokens[0][i];
        bool was_read = good >> i & 1;
        texts[i] = was_read && token_is_object(token) ? token_text(token) : (Slice){0};
        if (was_read && texts[i].data == NULL)
            builder_reject_as(rows, first + i, decoder->within.name, SQLSTATE_INVALID_TEXT,
                              "it is not a JSON object");
    }
}

static void convert_column(const ConnectField *field, TokenColumn tokens, uint64_t good, int index,
                           RowBuilder *rows)
{
    if (field == NULL) {
        json_convert_column(tokens, good, index, rows);
        return;
    }
    const Column *column = &rows->columns[index];
    for (; good != 0; good &= good - 1) {
        uint32_t place = (uint32_t)__builtin_ctzll(good), row = tokens.first_row + place;
        const Token *token = &tokens.tokens[place];
        Value value;
        Error err;
        if (token->kind == TOKEN_ABSENT)
            builder_set_missing(rows, index, row);
        else if (connect_field_convert(field, column->type, token, rows->arena, &value, &err))
            builder_set(rows, index, row, value);
        else
            builder_reject(rows, row, column->name, &err);
    }
}

static void decode_chunk(Decoder *decoder, Slice *texts, uint32_t first, uint32_t count,
                         RowBuilder *rows)
{
    if (count == 0)
        return;
    if (decoder->layout->within != NULL)
        descend(decoder, texts, first, count, rows);
    uint64_t good = chunk_scanner_read(&decoder->inner, texts, count, rows, first);
    for (int i = 0; i < rows->column_count; i++)
        if (rows->wanted[i])
            convert_column(decoder->fields[i],
                           (TokenColumn){decoder->inner.tokens[i], first, count}, good, i, rows);
}

static void decode(void *context, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows)
{
    Decoder *decoder = context;
    Slice texts[CHUNK_ROWS];
    uint32_t count = 0;
    for (uint32_t row = from; row < to; row++) {
        Wrapper wrapper = unwrap(decoder, payloads[row]);
        bool changes =
            !wrapper.keeps_schema && !slice_equals(wrapper.schema, buffer_slice(&decoder->schema));
        if (changes || count == CHUNK_ROWS) {
            decode_chunk(decoder, texts, row - count, count, rows);
            count = 0;
        }
        if (changes)
            adopt_schema(decoder, wrapper.schema);
        if (wrapper.opening.length > 0) {
            decoder->opening.length = 0;
            buffer_append_slice(&decoder->opening, wrapper.opening);
        }
        texts[count++] = wrapper.payload;
    }
    decode_chunk(decoder, texts, to - count, count, rows);
}

const Format connect_json_format = {
    .name = "JSON",
    .create_decoder = create_decoder,
    .destroy_decoder = destroy_decoder,
    .decode = decode,
    .create_encoder = json_create_encoder,
    .encode = json_encode,
};
