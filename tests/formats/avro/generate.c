#include "tests/formats/avro/generate.h"

#include "formats/avro/wire.h"
#include "tests/formats/suites.h"

static const char *const scalars[] = {
    "'boolean'",
    "'int'",
    "'long'",
    "'float'",
    "'double'",
    "'bytes'",
    "'string'",
    "{'type':'int','connect.type':'int8'}",
    "{'type':'int','logicalType':'date'}",
    "{'type':'int','logicalType':'time-millis'}",
    "{'type':'long','logicalType':'time-micros'}",
    "{'type':'long','logicalType':'timestamp-millis'}",
    "{'type':'long','logicalType':'local-timestamp-micros'}",
    "{'type':'long','logicalType':'timestamp-nanos'}",
    "{'type':'long','connect.name':'io.debezium.time.MicroDuration'}",
    "{'type':'bytes','logicalType':'decimal','precision':18,'scale':2}",
    "{'type':'bytes','logicalType':'decimal','precision':60,'scale':3}",
};

static const char *const named_scalars[] = {
    "'type':'enum','symbols':['A','B','C'],'default':'A'",
    "'type':'fixed','size':3",
    "'type':'fixed','size':5,'logicalType':'decimal','precision':13,'scale':4",
    "'type':'fixed','size':12,'logicalType':'duration'",
    "'type':'fixed','size':16,'logicalType':'uuid'",
};

static const char *const defaults[] = {"null", "1", "'A'", "[]", "{}", "[1]", "{'f0':1}", "true"};

typedef struct Maker {
    uint64_t *seed;
    Arena *arena;
    int names;
} Maker;

static const char *make_type(Maker *maker, int depth);

static const char *make_record(Maker *maker, int depth)
{
    const char *text =
        arena_printf(maker->arena, "{'type':'record','name':'n%d','fields':[", maker->names++);
    for (int i = 0, count = 1 + (int)test_random(maker->seed, 5); i < count; i++) {
        const char *type = make_type(maker, depth + 1);
        text = arena_printf(maker->arena, "%s%s{'name':'f%d','type':%s,'default':%s}", text,
                            i > 0 ? "," : "", i, type, PICK(maker->seed, defaults));
    }
    return arena_printf(maker->arena, "%s]}", text);
}

static const char *make_branch(Maker *maker, int depth)
{
    uint64_t choice = test_random(maker->seed, depth < 4 ? 12 : 8);
    if (choice < 6)
        return PICK(maker->seed, scalars);
    if (choice < 8)
        return arena_printf(maker->arena, "{'name':'n%d',%s}", maker->names++,
                            PICK(maker->seed, named_scalars));
    if (choice < 10)
        return make_record(maker, depth);
    return arena_printf(maker->arena, "{'type':%s:%s}",
                        choice == 10 ? "'array','items'" : "'map','values'",
                        make_type(maker, depth + 1));
}

static const char *make_type(Maker *maker, int depth)
{
    const char *branch = make_branch(maker, depth);
    switch (test_random(maker->seed, 40)) {
    case 0:
        return "['null','n0']";
    case 1 ... 8:
        return arena_printf(maker->arena, "['null',%s]", branch);
    case 9 ... 12:
        return arena_printf(maker->arena, "[%s,'null']", branch);
    case 13 ... 16:
        return arena_printf(maker->arena, "[%s,'null',%s]", branch, make_record(maker, depth + 2));
    default:
        return branch;
    }
}

const char *random_schema(uint64_t *seed, Arena *arena)
{
    return make_record(&(Maker){seed, arena}, 0);
}

static void make_bytes(uint64_t *seed, const AvroType *type, Buffer *out)
{
    bool is_text = type->kind == AVRO_STRING;
    size_t size = type->kind == AVRO_FIXED ? type->size : test_random(seed, is_text ? 40 : 9);
    bool has_accent = is_text && test_random(seed, 4) == 0;
    if (type->kind != AVRO_FIXED)
        avro_write_long((int64_t)size + (has_accent ? 2 : 0), out);
    for (size_t i = 0; i < size; i++) {
        bool is_short = is_text || (type->meaning.form == FORM_DURATION && i % 4 == 3);
        buffer_append_byte(out, (char)(1 + test_random(seed, is_short ? 127 : 256)));
    }
    if (has_accent)
        buffer_append_text(out, "\xc3\xa9");
}

static void make_datum(uint64_t *seed, const AvroType *type, int depth, Buffer *out);

static void make_items(uint64_t *seed, const AvroType *type, int depth, Buffer *out)
{
    for (uint64_t blocks = depth < 8 ? test_random(seed, 3) : 0; blocks > 0; blocks--) {
        Buffer block = {0};
        int64_t count = 1 + (int64_t)test_random(seed, 2);
        for (int64_t i = 0; i < count; i++) {
            if (type->kind == AVRO_MAP)
                make_bytes(seed, &(AvroType){.kind = AVRO_STRING}, &block);
            make_datum(seed, type->item, depth + 1, &block);
        }
        bool is_sized = test_random(seed, 2);
        avro_write_long(is_sized ? -count : count, out);
        if (is_sized)
            avro_write_long((int64_t)block.length, out);
        buffer_append_take(out, &block);
        buffer_deinit(&block);
    }
    avro_write_long(0, out);
}

static int64_t make_integer(uint64_t *seed, const AvroType *type)
{
    int bits = type->kind == AVRO_INT ? 32 : 64;
    if (type->meaning.type.id != TYPE_BIGINT && test_random(seed, 8) > 0)
        return (int64_t)test_random(seed, type->meaning.form == FORM_COUNT ? 2000000 : 128);
    return (int64_t)test_random(seed, UINT64_MAX) >> (63 - test_random(seed, bits));
}

static void make_datum(uint64_t *seed, const AvroType *type, int depth, Buffer *out)
{
    size_t index = test_random(seed, MAX(type->branches.count + type->symbols.count, 1));
    switch (type->kind) {
    case AVRO_NULL:
        break;
    case AVRO_BOOLEAN:
        buffer_append_byte(out, (char)test_random(seed, 2));
        break;
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        avro_write_long(type->kind == AVRO_ENUM ? (int64_t)index : make_integer(seed, type), out);
        break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        avro_write_float(type->kind, (double)make_integer(seed, type) / 7, out);
        break;
    case AVRO_RECORD:
        list_each (field, &type->fields)
            make_datum(seed, field->type, depth + 1, out);
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        make_items(seed, type, depth, out);
        break;
    case AVRO_UNION:
        index = depth < 8 ? index : (size_t)avro_null_branch(type);
        avro_write_long((int64_t)index, out);
        make_datum(seed, list_at(&type->branches, index), depth + 1, out);
        break;
    default:
        make_bytes(seed, type, out);
    }
}

void random_datum(uint64_t *seed, const AvroType *type, Buffer *out)
{
    make_datum(seed, type, 0, out);
}

void damage(uint64_t *seed, Buffer *bytes)
{
    static const char extremes[] = {0, 1, 2, 0x7f, (char)0x80, (char)0xff, '"', '1'};
    for (uint64_t count = 1 + test_random(seed, 3); count > 0 && bytes->length > 0; count--) {
        size_t at = test_random(seed, bytes->length), run = 1 + test_random(seed, 10);
        switch (test_random(seed, 6)) {
        case 0:
            bytes->length = at;
            break;
        case 1:
            buffer_extend(bytes, run);
            memmove(bytes->data + at + run, bytes->data + at, bytes->length - at - run);
            memset(bytes->data + at, PICK(seed, extremes), run);
            break;
        case 2:
            bytes->data[at] = PICK(seed, extremes);
            break;
        default:
            bytes->data[at] = (char)(bytes->data[at] ^ 1 << test_random(seed, 8));
        }
    }
}
