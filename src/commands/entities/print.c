/* PRINT ENTITY: a continuous SELECT from a stream that is made up for the occasion. */
#include "commands/entities/entity.h"
#include "commands/result.h"
#include "commands/schema_objects.h"
#include "commands/with.h"
#include "formats/printing.h"
#include "sql/parser.h"

static const PropertySpec print_properties[] = {
    {"from_beginning", PROPERTY_BOOLEAN, .summary = "Start at the first record, not at the end."},
    {0},
};

typedef struct Printing {
    NamedEntity entity;
    OpenTopic *open;
    TopicEntry topic;
    RecordLayout layout;
    Relation stream;
} Printing;

static bool analyse_print(Analysis *analysis, const Session *session, Error *err)
{
    const Statement *print = analysis->statement;
    analysis_gives_rows(analysis, printed_columns, LENGTH_OF(printed_columns));
    analysis->description.continuous = true;
    return properties_check(&print->properties, PROPERTY_TABLES(print_properties), err) &&
           analysis_choose_delivery(analysis, session, print->count != FETCH_ALL, err);
}

static bool find_schemas(const Task *task, const Printing *printing,
                         const char *descriptor_property, Encoding *out, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    const NamedEntity *entity = &printing->entity;
    const Relation *user = entity_user(snapshot, entity);
    const Properties *of_user = user == NULL ? &(Properties){0} : &user->properties;
    const char *registry = registry_name_for(of_user, entity->store);
    if (registry != NULL && (out->registry = stores_registry(task->runtime, registry, err)) == NULL)
        return false;
    const char *message = properties_text(&printing->topic.properties, descriptor_property,
                                          properties_text(of_user, descriptor_property, NULL));
    Descriptor descriptor;
    if (message == NULL)
        return true;
    if (!resolve_descriptor(snapshot, message, &descriptor, err))
        return false;
    out->descriptors = descriptor.source->bytes;
    out->message = descriptor.message;
    return true;
}

static bool make_stream(Task *task, Printing *printing, Error *err)
{
    const NamedEntity *entity = &printing->entity;
    if (entity->class->read == NULL)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "cannot print an entity in store \"%s\" of type %s, which %s",
                         entity->store->name, entity->class->name,
                         entity->class->discards ? "keeps nothing" : "is only looked up");
    printing->topic = entity_topic(entity);
    printing->topic.id = topics_id(printing->open);
    RecordLayout *layout = &printing->layout;
    *layout = (RecordLayout){printed_columns, LENGTH_OF(printed_columns), .printed = true};
    printing->stream = (Relation){.id = -printing->topic.id, /* Shared by those that read alike. */
                                  .name = entity->name,
                                  .kind = RELATION_STREAM,
                                  .columns = layout->columns,
                                  .column_count = layout->column_count,
                                  .append_only = true,
                                  .topic = &printing->topic,
                                  .layout = layout};
    if (!properties_boolean(&task->statement->properties, "from_beginning", false))
        properties_set(&printing->stream.properties, &task->arena, "starting.position", "latest");
    return find_schemas(task, printing, KEY_DESCRIPTOR_PROPERTY, &layout->key_encoding, err) &&
           find_schemas(task, printing, VALUE_DESCRIPTOR_PROPERTY, &layout->value_encoding, err);
}

static const Relation *find_stream(void *stream, const char *name UNUSED)
{
    return stream;
}

static const Plan *plan_printing(Task *task, Printing *printing, Error *err)
{
    PlanContext context = task->context;
    context.find_system_relation = find_stream;
    context.context = &printing->stream;
    context.declared_count = 0;
    int64_t count = task->statement->count;
    const char *limit =
        count == FETCH_ALL ? "ALL" : arena_printf(&task->arena, "%lld", (long long)count);
    const char *sql =
        arena_printf(&task->arena, "SELECT * FROM sys.entity LIMIT %s EMIT CHANGES", limit);
    Statements parsed;
    return make_stream(task, printing, err) &&
                   parse_script(slice_of(sql), &task->arena, &parsed, err)
               ? plan_select(&context, list_at(&parsed, 0)->select, err)
               : NULL;
}

static Progress step_print(Execution *execution, Output *out, Error *err)
{
    Printing *printing = execution->state ?: ARENA_NEW(&execution->arena, Printing);
    execution->state = printing;
    if (execution->result == NULL) {
        Progress progress = entity_open(execution, &printing->entity, &printing->open, err);
        if (progress != PROGRESS_DONE)
            return progress;
        const Plan *plan = plan_printing(execution->task, printing, err);
        if (plan == NULL)
            return PROGRESS_FAILED;
        execution->result =
            result_open_requested(execution, &(ResultRequest){plan, execution->encoder});
    }
    return result_next(execution->result, out, err);
}

static void release_printing(void *state)
{
    topics_release(((Printing *)state)->open);
}

const Command print_entity_command = {"PRINT", .flags = COMMAND_COUNTS_ROWS,
                                      .analyse = analyse_print, .step = step_print,
                                      .release = release_printing};
