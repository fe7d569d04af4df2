#include "formats/avro/program.h"
#include "types/datetime.h"
#include "types/limbs.h"
#include "types/number.h"

#define MAX_QUICK_DIGITS 18

typedef struct Compiler {
    Resolver resolver;
    const Layout *layout;
} Compiler;

static void choose_skip(const AvroType *type, Step *step)
{
    switch (type->kind) {
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        step->skip = QUICK_SKIP_NUMBER;
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
        step->skip = QUICK_SKIP_SIZED;
        break;
    case AVRO_BOOLEAN:
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
    case AVRO_FIXED:
        step->skip = QUICK_SKIP_FIXED;
        step->size = type->kind == AVRO_FIXED ? type->size : avro_width(type->kind);
        break;
    default:
        break;
    }
}

static void narrow(Step *step, int64_t min, int64_t max)
{
    step->min = MAX(step->min, min);
    step->max = MIN(step->max, max);
}

static void narrow_to_type(Step *step, TypeId type)
{
    int64_t max = INT64_MAX >> (64 - (8 << (type - TYPE_TINYINT)));
    narrow(step, -max - 1, max);
}

static QuickWay choose_integer(const Reading *reading, Step *step)
{
    TypeId from = reading->meaning.type.id;
    Type to = reading->type;
    int64_t per_second = reading->meaning.per_second;
    narrow_to_type(step, reading->written->kind == AVRO_INT ? TYPE_INTEGER : TYPE_BIGINT);
    if (type_is_integer(from) && type_is_integer(to.id)) {
        narrow_to_type(step, MIN(from, to.id));
        return QUICK_INTEGER;
    }
    if (from == TYPE_DATE) {
        narrow(step, DATE_MIN, DATE_MAX);
        return to.id == TYPE_DATE ? QUICK_INTEGER : QUICK_NONE;
    }
    if (type_is_integer(from)) { /* For a timestamp, it counts milliseconds. */
        narrow_to_type(step, from);
        from = TYPE_TIMESTAMP;
        per_second = 1000;
    }
    if (from == TYPE_INTERVAL || !conversion_is_free(from, (Type){to.id}) ||
        per_second > US_PER_SECOND)
        return QUICK_NONE;
    step->factor = US_PER_SECOND / per_second;
    if (from == TYPE_TIME)
        narrow(step, 0, US_PER_DAY / step->factor);
    else
        narrow(step, TIMESTAMP_MIN / step->factor, TIMESTAMP_MAX / step->factor);
    bool is_rounded = to.modified && (int64_t)powers_of_ten[MIN(to.precision, 6)] < per_second;
    return is_rounded ? QUICK_NONE : QUICK_INTEGER;
}

static QuickWay choose_bytes(const Reading *reading, Step *step)
{
    Type to = reading->type;
    if (reading->meaning.form == FORM_PLAIN && to.id == reading->meaning.type.id) {
        narrow(step, 0, to.modified ? to.precision : INT64_MAX);
        return to.id == TYPE_VARCHAR ? QUICK_TEXT : QUICK_BINARY;
    }
    step->scale = reading->meaning.scale;
    if (reading->meaning.form != FORM_DECIMAL || to.id != TYPE_DECIMAL || step->scale < 0 ||
        step->scale > MAX_QUICK_DIGITS || (to.modified && to.scale != step->scale))
        return QUICK_NONE;
    if (to.modified && to.precision <= MAX_QUICK_DIGITS) {
        int64_t max = (int64_t)powers_of_ten[to.precision] - 1;
        narrow(step, -max, max);
    }
    return QUICK_DECIMAL;
}

static QuickWay choose_read(const Reading *reading, Step *step)
{
    if (reading->kind != READ_SCALAR)
        return QUICK_NONE;
    bool is_free = conversion_is_free(reading->meaning.type.id, reading->type);
    switch (reading->written->kind) {
    case AVRO_BOOLEAN:
        return is_free ? QUICK_BOOLEAN : QUICK_NONE;
    case AVRO_FLOAT:
        return is_free ? QUICK_FLOAT : QUICK_NONE;
    case AVRO_DOUBLE:
        return is_free ? QUICK_DOUBLE : QUICK_NONE;
    case AVRO_INT:
    case AVRO_LONG:
        return choose_integer(reading, step);
    case AVRO_BYTES:
    case AVRO_STRING:
        return choose_bytes(reading, step);
    default:
        return QUICK_NONE;
    }
}

static void choose_quick_ways(Step *step)
{
    const AvroType *type = step->field.written;
    const Reading *reading = step->field.reading;
    int null_branch = avro_null_branch(type);
    if (type->branches.count == 2 && null_branch >= 0) {
        step->is_optional = true;
        step->null_tag = (char)(2 * null_branch);
        step->value_tag = (char)(2 - step->null_tag);
        type = avro_without_null(type);
        reading = reading != NULL ? list_at(&reading->parts, 1 - null_branch) : NULL;
    }
    if (type->is_unprefixed)
        return;
    choose_skip(type, step);
    if (reading != NULL)
        step->read = choose_read(reading, step);
}

static bool is_overworked(const Compiler *compiler)
{
    return compiler->resolver.work > MAX_RESOLVING_WORK;
}

static void add_step(Compiler *compiler, Program *program, Step step)
{
    compiler->resolver.work += sizeof step;
    list_push_in(compiler->resolver.arena, program, step);
}

static void add_field(Compiler *compiler, Program *program, const char *name, FieldReading field)
{
    if (is_overworked(compiler))
        return;
    Step step = {field.written != NULL ? STEP_FIELD : STEP_ABSENT,
                 field.slot >= 0 ? compiler->layout->columns[field.slot].name : name,
                 field,
                 .min = INT64_MIN,
                 .max = INT64_MAX,
                 .factor = 1};
    if (field.written != NULL)
        choose_quick_ways(&step);
    add_step(compiler, program, step);
}

static void add_refusal(Compiler *compiler, Program *program, const char *refusal)
{
    add_step(compiler, program, (Step){STEP_REFUSED, .refusal = refusal});
}

/* A value that is not a record is the one column. */
static void compile_bare(Compiler *compiler, const AvroType *written, const AvroType *reader,
                         Program *program)
{
    const Layout *layout = compiler->layout;
    FieldReading field = {.written = written, .slot = layout->column_count - 1};
    if (layout->column_count > 1) {
        add_refusal(compiler, program,
                    arena_printf(compiler->resolver.arena,
                                 "the Avro value is of type %s, and not a record", written->name));
        return;
    }
    if (field.slot == 0)
        field.reading = avro_resolve(&compiler->resolver, written, reader, layout->columns[0].type);
    add_field(compiler, program, NULL, field);
}

static void compile_record(Compiler *compiler, const AvroType *written, const AvroType *reader,
                           Program *program)
{
    const Layout *layout = compiler->layout;
    FieldReadings fields = {0};
    if (!avro_resolve_fields(&compiler->resolver, written, reader, layout->columns,
                             layout->column_count, &fields) &&
        layout->column_count > 0) {
        add_refusal(compiler, program,
                    arena_printf(compiler->resolver.arena,
                                 "no field of Avro record \"%s\" matches a column", written->name));
        return;
    }
    for (size_t i = 0; i < fields.count; i++)
        add_field(compiler, program, i < written->fields.count ? written->fields.items[i].name : "",
                  fields.items[i]);
}

static void compile_value(Compiler *compiler, const AvroType *written, const AvroType *reader,
                          const char *within, bool is_inner, Program *program);

static void compile_envelope(Compiler *compiler, const AvroType *written, const AvroType *reader,
                             const char *within, Program *program)
{
    const AvroField *holder = avro_field_find(written, within);
    const AvroField *readers = avro_field_find(reader, within);
    if (holder == NULL) {
        add_refusal(
            compiler, program,
            arena_printf(compiler->resolver.arena, "the Avro value has no field \"%s\"", within));
        return;
    }
    list_each (field, &written->fields) {
        if (field == holder)
            compile_value(compiler, field->type, readers != NULL ? readers->type : NULL, NULL, true,
                          program);
        else
            add_field(compiler, program, field->name, (FieldReading){field->type, .slot = -1});
    }
}

/* The columns lie in the field `within` of this value, or else in the value itself. */
static void compile_value(Compiler *compiler, const AvroType *written, const AvroType *reader,
                          const char *within, bool is_inner, Program *program)
{
    Arena *arena = compiler->resolver.arena;
    if (is_overworked(compiler))
        return;
    if (within == NULL && !is_inner && !avro_holds_records(written)) {
        compile_bare(compiler, written, reader, program);
    } else if (written->kind == AVRO_UNION) {
        Step step = {STEP_BRANCH, .field.written = written};
        list_each (branch, &written->branches) {
            Program own = {0};
            compile_value(compiler, *branch, reader, within, true, &own);
            list_push_in(arena, &step.branches, own);
        }
        add_step(compiler, program, step);
    } else if (within != NULL) {
        compile_envelope(compiler, written, avro_counterpart(written, reader), within, program);
    } else if (written->kind == AVRO_RECORD) {
        compile_record(compiler, written, avro_counterpart(written, reader), program);
    } else {
        const char *holder = compiler->layout->within;
        add_refusal(
            compiler, program,
            arena_printf(arena, "the Avro %s is %s, and not a record",
                         holder != NULL ? arena_printf(arena, "field \"%s\"", holder) : "value",
                         written->name));
    }
}

bool avro_compile(const AvroType *written, const AvroType *reader, const Layout *layout,
                  Arena *arena, Program *out, Error *err)
{
    Compiler compiler = {{arena}, layout};
    *out = (Program){0};
    compile_value(&compiler, written, reader, layout->within, false, out);
    return !is_overworked(&compiler) ||
           error_set(err, SQLSTATE_TOO_COMPLEX, "the Avro schema is too complex for these columns");
}
