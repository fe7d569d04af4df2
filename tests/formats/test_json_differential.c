/* Generated records, some of them damaged, must decode as jansson reads them. */
#include "formats/json.h"
#include "tests/formats/suites.h"

#include <inttypes.h>
#include <jansson.h>
#include <strings.h>

#define ROUNDS 100
#define LONG_NAME "a name that is longer than one wide comparison, or two, can cover é"

static const Column columns[] = {
    {"id", {TYPE_BIGINT}},
    {"text", {TYPE_VARCHAR}},
    {LONG_NAME, {TYPE_DOUBLE}},
    {"any", {TYPE_JSON}},
};

typedef struct Generator {
    uint64_t seed;
    const char *comma, *colon;
    Buffer text;
} Generator;

static uint64_t below(Generator *generator, uint64_t bound)
{
    return test_random(&generator->seed, bound);
}

static void generate_string(Generator *generator)
{
    static const char *const pieces[] = {
        "é", "😀", "\\\"", "\\\\", "\\n", "\\/", "\\u20AC", "\\ud83d\\ude00",
        ",", "}", " ",    "!",    "\x7f"};
    bool plain = below(generator, 2) == 0;
    buffer_append_byte(&generator->text, '"');
    for (uint64_t left = below(generator, below(generator, 2) ? 10 : 200); left > 0; left--)
        buffer_append_text(&generator->text,
                           plain || below(generator, 8) ? "x" : PICK(&generator->seed, pieces));
    buffer_append_byte(&generator->text, '"');
}

static void generate_integer(Generator *generator)
{
    buffer_printf(&generator->text, "%s%" PRIu64, below(generator, 4) ? "" : "-",
                  below(generator, INT64_MAX) >> below(generator, 64));
}

static void generate_number(Generator *generator)
{
    static const char *const tails[] = {
        "", ".5", "e3", "E-2", ".25e+10", ".0123456789012345678901234567890123456789"};
    generate_integer(generator);
    buffer_append_text(&generator->text, PICK(&generator->seed, tails));
}

static void generate_value(Generator *generator, int depth)
{
    static const char *const words[] = {"true", "false", "null"};
    uint64_t kind = below(generator, depth < 3 ? 5 : 3);
    if (kind == 0) {
        generate_string(generator);
    } else if (kind == 1) {
        generate_number(generator);
    } else if (kind == 2) {
        buffer_append_text(&generator->text, PICK(&generator->seed, words));
    } else {
        buffer_append_byte(&generator->text, kind == 3 ? '[' : '{');
        for (uint64_t i = 0, count = below(generator, 4); i < count; i++) {
            buffer_append_text(&generator->text, i > 0 ? generator->comma : "");
            if (kind == 4)
                buffer_printf(&generator->text, "\"id\"%s", generator->colon);
            generate_value(generator, depth + 1);
        }
        buffer_append_byte(&generator->text, kind == 3 ? ']' : '}');
    }
}

static void generate_field(Generator *generator, uint64_t which)
{
    static const char *const names[] = {"id", "text", LONG_NAME, "any", "ID", "Text", "other"};
    if (which < LENGTH_OF(names))
        buffer_printf(&generator->text, "\"%s\"%s", names[which], generator->colon);
    else /* Enough names, some of them very long, to fill what the decoder can learn. */
        buffer_printf(&generator->text, "\"%0*d\"%s", below(generator, 9) ? 1 : 300,
                      (int)below(generator, 100000), generator->colon);
    if (which == 0 || which == 4)
        generate_integer(generator);
    else if (which == 1 || which == 5)
        generate_string(generator);
    else if (which == 2)
        generate_number(generator);
    else
        generate_value(generator, 0);
}

static void damage(Generator *generator)
{
    static const char bytes[] = "\"\\{}[],:.-+e0 \t\n\x1fux\x80";
    Buffer *text = &generator->text;
    size_t place = below(generator, text->length);
    uint64_t kind = below(generator, 4);
    if (kind == 0)
        text->length = place;
    else if (kind == 1)
        memmove(text->data + place, text->data + place + 1, --text->length - place);
    else
        text->data[place] = bytes[below(generator, sizeof bytes - 1)];
}

/* On the heap, so that a sanitizer sees any read past the padding. The padding looks like more. */
static Slice generate_record(Generator *generator)
{
    static const char *const paddings[] = {"\"}", "1", "}", "x", "\\", " ", ",\"id\":1}"};
    Buffer *text = &generator->text;
    bool in_order = below(generator, 3) > 0;
    text->length = 0;
    buffer_append_byte(text, '{');
    for (uint64_t i = 0, count = 1 + below(generator, 8); i < count; i++) {
        buffer_append_text(text, i > 0 ? generator->comma : "");
        generate_field(generator, in_order ? i : below(generator, 9));
    }
    buffer_append_text(text, below(generator, 8) ? "}" : " }\r");
    if (below(generator, 2) == 0)
        damage(generator);
    size_t length = text->length;
    for (const char *padding = PICK(&generator->seed, paddings);
         text->length < length + RECORD_PADDING;)
        buffer_append_text(text, padding);
    size_t size = length + RECORD_PADDING;
    return (Slice){memcpy(memory_alloc(size), text->data, size), length};
}

static json_t *find_field(json_t *object, const char *name)
{
    const char *key;
    json_t *value, *found = NULL;
    json_object_foreach(object, key, value)
    {
        if (strcasecmp(key, name) == 0)
            found = value;
    }
    value = json_object_get(object, name);
    return value != NULL ? value : found;
}

static bool value_agrees(TypeId type, Value value, json_t *expected)
{
    if (expected == NULL || json_is_null(expected))
        return value.is_null || type == TYPE_JSON;
    if (value.is_null)
        return false;
    if (type == TYPE_BIGINT && json_is_integer(expected))
        return value.i64 == json_integer_value(expected);
    if (type == TYPE_BIGINT || type == TYPE_DOUBLE)
        return json_is_string(expected) ||
               (type == TYPE_DOUBLE ? value.f64 : (double)value.i64) == json_number_value(expected);
    if (type == TYPE_VARCHAR && json_is_string(expected))
        return slice_equals(value.bytes, slice_of(json_string_value(expected)));
    json_t *found = json_loadb(value.bytes.data, value.bytes.length, JSON_DECODE_ANY, NULL);
    bool equal = json_equal(found, expected);
    json_decref(found);
    return equal;
}

/* `bad` is NULL if the record became the row. */
static bool agrees(json_t *object, const BadRecord *bad, const Batch *batch, uint32_t row)
{
    bool any_found = false;
    for (size_t i = 0; i < LENGTH_OF(columns); i++) {
        json_t *expected = find_field(object, columns[i].name);
        TypeId type = columns[i].type.id;
        any_found |= expected != NULL;
        if (bad != NULL && bad->field != NULL && strcmp(bad->field, columns[i].name) == 0)
            return (type == TYPE_BIGINT && !json_is_integer(expected)) ||
                   (type == TYPE_DOUBLE && !json_is_number(expected));
        if (bad == NULL && !value_agrees(type, vector_get(&batch->columns[i], row), expected))
            return false;
    }
    return any_found == (bad == NULL);
}

/* jansson also refuses these where the grammar allows them, and the decoder only if wanted. */
static bool is_beyond_grammar(const json_error_t *error)
{
    enum json_error_code code = json_error_code(error);
    return code == json_error_invalid_utf8 || code == json_error_numeric_overflow ||
           code == json_error_null_character || strstr(error->text, "invalid Unicode") != NULL;
}

static void compare(const Record *records, const Decoded *decoded)
{
    uint32_t row = 0, bad_count = 0;
    for (uint32_t i = 0; i < BATCH_ROWS; i++) {
        bool is_good = row < decoded->batch.count && decoded->batch.origin_rows[row] == i;
        const BadRecord *bad = is_good ? NULL : &decoded->bad.items[bad_count++];
        json_error_t error;
        json_t *object = json_loadb(records[i].value.data, records[i].value.length, 0, &error);
        bool right = json_is_object(object) ? agrees(object, bad, &decoded->batch, row)
                                            : (bad != NULL && bad->field == NULL) ||
                                                  (object == NULL && is_beyond_grammar(&error));
        if (!right || (bad != NULL && bad->index != i))
            ck_abort_msg("%.*s: %s", SLICE_PRINTF(records[i].value),
                         bad == NULL ? "read" : bad->cause);
        json_decref(object);
        row += is_good;
    }
    ck_assert_uint_eq(bad_count, decoded->bad.count);
    ck_assert(row > BATCH_ROWS / 4 && bad_count > BATCH_ROWS / 8);
}

START_TEST(decoder_agrees_with_jansson)
{
    static const char *const commas[] = {",", ", ", " ,\n\t"}, *const colons[] = {":", ": ",
                                                                                  " :  "};
    static Record records[BATCH_ROWS];
    static Slice payloads[BATCH_ROWS];
    Layout layout = {columns, LENGTH_OF(columns)};
    void *decoder = json_decoder_create_with(&layout, (InstructionSet)_i);
    Generator generator = {.seed = 1 + (uint64_t)_i};
    Arena arena = {0};
    for (int round = 0; round < ROUNDS; round++) {
        generator.comma = PICK(&generator.seed, commas);
        generator.colon = PICK(&generator.seed, colons);
        for (size_t i = 0; i < BATCH_ROWS; i++)
            payloads[i] = records[i].value = generate_record(&generator);
        const bool wanted[] = {true, true, true, true};
        RowBuilder rows = builder_create(columns, LENGTH_OF(columns), wanted, BATCH_ROWS, &arena);
        json_format.decode(decoder, payloads, 0, BATCH_ROWS, &rows);
        Batch batch = builder_finish(&rows);
        compare(records, &(Decoded){batch, rows.bad});
        for (size_t i = 0; i < BATCH_ROWS; i++)
            free((void *)records[i].value.data);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    buffer_deinit(&generator.text);
    json_format.destroy_decoder(decoder);
}

/* Has objects in "s", and within those in "s" again; or else other values, or the field twice. */
static Slice wrap_records(Generator *generator, Arena *arena)
{
    static const char *const forms[] = {"{\"s\":{\"s\":%s,\"n\":-1.50}}",
                                        "{\"s\":{\"s\":%s,\"n\":-1.50},\"t\":true}",
                                        "{\"s\":{\"s\":%s,\"n\":-1.50}}",
                                        "{\"s\":{\"s\":%s},\"s\":{\"n\":2}}",
                                        "{\"S\":{\"n\":3},\"s\":{\"s\":%s}}",
                                        "{\"s\":null,\"t\":%s}",
                                        "{\"s\":{\"s\":%s} }",
                                        "{\"s\":{\"s\":%s}"};
    Slice inner = generate_record(generator);
    Buffer *text = &generator->text;
    text->length = 0;
    buffer_printf(text, PICK(&generator->seed, forms), arena_text(arena, inner));
    free((void *)inner.data);
    char *padded = memset(arena_alloc(arena, text->length + RECORD_PADDING), '}',
                          text->length + RECORD_PADDING);
    return (Slice){memcpy(padded, text->data, text->length), text->length};
}

static Decoded decode_in_runs(void *decoder, const Column *column, const Slice *payloads,
                              uint32_t run, Arena *arena)
{
    RowBuilder rows = builder_for_all(column, 1, BATCH_ROWS, arena);
    for (uint32_t from = 0; from < BATCH_ROWS; from += run)
        json_format.decode(decoder, payloads, from, from + run, &rows);
    Batch batch = builder_finish(&rows);
    return (Decoded){batch, rows.bad};
}

/* A record alone has its objects converted one value at a time. */
START_TEST(structs_decode_side_by_side_as_they_do_alone)
{
    static Slice payloads[BATCH_ROWS];
    Error err;
    Column fields[] = {{"s"}, {"n", {TYPE_DECIMAL}}}, column = {"s"};
    ASSERT_OK(nested_struct_type(columns, LENGTH_OF(columns), &fields[0].type, &err));
    ASSERT_OK(nested_struct_type(fields, LENGTH_OF(fields), &column.type, &err));
    Layout layout = {&column, 1};
    void *decoder = json_decoder_create_with(&layout, (InstructionSet)_i);
    Generator generator = {3 + (uint64_t)_i, ",", ":"};
    Arena arena = {0};
    for (int round = 0; round < ROUNDS / 10; round++, arena_reset(&arena)) {
        for (size_t i = 0; i < BATCH_ROWS; i++)
            payloads[i] = wrap_records(&generator, &arena);
        Decoded together = decode_in_runs(decoder, &column, payloads, BATCH_ROWS, &arena);
        Decoded alone = decode_in_runs(decoder, &column, payloads, 1, &arena);
        ck_assert_uint_eq(together.bad.count, alone.bad.count);
        ck_assert_uint_gt(alone.batch.count, BATCH_ROWS / 4);
        for (size_t i = 0; i < alone.bad.count; i++)
            if (strcmp(together.bad.items[i].cause, alone.bad.items[i].cause) != 0)
                ck_abort_msg("%s", together.bad.items[i].cause);
        for (uint32_t row = 0; row < alone.batch.count; row++) {
            Value found = vector_get(together.batch.columns, row),
                  expected = vector_get(alone.batch.columns, row);
            if (found.is_null != expected.is_null ||
                (!found.is_null && !slice_equals(found.bytes, expected.bytes)))
                ck_abort_msg("%.*s", SLICE_PRINTF(payloads[alone.batch.origin_rows[row]]));
        }
    }
    arena_deinit(&arena);
    buffer_deinit(&generator.text);
    json_format.destroy_decoder(decoder);
}

void add_json_differential_tests(TCase *tests)
{
    tcase_add_loop_test(tests, decoder_agrees_with_jansson, 0, (int)json_best_instructions() + 1);
    tcase_add_loop_test(tests, structs_decode_side_by_side_as_they_do_alone, 0,
                        (int)json_best_instructions() + 1);
}
