#include "commands/table_bounds.h"

#include "runtime/input.h"

const char *table_bounds(const Plan *plan, Arena *arena, Error *err)
{
    InputList inputs = inputs_of_plan(plan);
    Input *input = &inputs.items[0];
    json_t *start = source_fix_bounds(NULL, &(Extent){0}, &input->scan->scan.options, err);
    input->source = source_create(start);
    json_t *bounds = inputs_save(&inputs);
    char *text = json_dumps(bounds, JSON_COMPACT);
    const char *kept = arena_strdup(arena, text);
    free(text);
    json_decref(bounds);
    json_decref(start);
    inputs_deinit(&inputs);
    return kept;
}
