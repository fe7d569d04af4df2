#include "runtime/input.h"

#include "runtime/fields.h"
#include "runtime/query.h"

static const Field input_fields[] = {
    {"relation", offsetof(Input, relation_id)},
    {"topic", offsetof(Input, topic_id)},
    {"reach", offsetof(Input, reach)},
    {"version", offsetof(Input, version)},
    {0},
};

InputList inputs_of_plan(const Plan *plan)
{
    Arena arena = {0};
    InputList inputs = {0};
    PlanNodes nodes = plan_nodes(plan, &arena);
    for (size_t i = 0; i < nodes.count; i++) {
        const PlanNode *node = nodes.items[i];
        if (!plan_node_is_input(node))
            continue;
        const Relation *relation = node->scan.relation;
        int64_t topic_id = node->kind == PLAN_SCAN_TOPIC ? relation->topic->id : 0;
        list_push(&inputs, ((Input){relation->id, topic_id, scan_reach(&node->scan), .version = -1,
                                    .scan = node}));
    }
    arena_deinit(&arena);
    return inputs;
}

InputList inputs_load(const json_t *saved)
{
    InputList inputs = {0};
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *item = json_array_get(saved, i);
        Input input = {0};
        fields_load(input_fields, item, &input);
        if (input.topic_id != 0)
            input.source = source_create(json_object_get(item, "source"));
        list_push(&inputs, input);
    }
    return inputs;
}

InputList inputs_of_entry(const QueryEntry *entry)
{
    json_t *bounds = json_loads(entry->bounds, 0, NULL);
    InputList inputs = inputs_load(bounds);
    json_decref(bounds);
    return inputs;
}

json_t *inputs_save(const InputList *inputs)
{
    json_t *saved = json_array();
    for (size_t i = 0; i < inputs->count; i++) {
        json_t *item = json_object();
        fields_save(input_fields, &inputs->items[i], item);
        if (inputs->items[i].source != NULL)
            json_object_set_new(item, "source", source_save(inputs->items[i].source));
        json_array_append_new(saved, item);
    }
    return saved;
}

bool inputs_match(InputList *inputs, const Plan *plan)
{
    InputList wanted = inputs_of_plan(plan);
    bool ok = wanted.count == inputs->count;
    for (size_t i = 0; ok && i < wanted.count; i++) {
        size_t at = i;
        while (at < inputs->count && !input_reads_the_same(&inputs->items[at], &wanted.items[i]))
            at++;
        ok = at < inputs->count;
        if (!ok)
            break;
        Input found = inputs->items[at];
        memmove(&inputs->items[i + 1], &inputs->items[i], (at - i) * sizeof found);
        inputs->items[i] = found;
        inputs->items[i].scan = wanted.items[i].scan;
    }
    list_deinit(&wanted);
    return ok;
}

void inputs_detach(InputList *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        Input *input = &inputs->items[i];
        if (input->source != NULL)
            source_detach(input->source);
        query_release(input->upstream);
        input->upstream = NULL;
    }
}

void inputs_deinit(InputList *inputs)
{
    inputs_detach(inputs);
    for (size_t i = 0; i < inputs->count; i++)
        source_destroy(inputs->items[i].source);
    list_deinit(inputs);
}
