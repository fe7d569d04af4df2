#include "sql/process/resolve.h"

#include "base/suggest.h"

const FunctionEntry *resolve_processor(const PlanContext *context, const Name *name, Error *err)
{
    const SchemaEntry *schema = resolve_schema_holding(context, name, OBJECT_PROCESSOR, err);
    if (schema == NULL)
        return NULL;
    const FunctionEntry *found = snapshot_processor(context->snapshot, schema, name->name);
    if (found != NULL)
        return found;
    Suggestion suggestion = {.typed = name->name};
    list_each (function, &context->snapshot->functions)
        if ((*function)->is_processor && (*function)->schema == schema &&
            may_suggest(context, SECURABLE_FUNCTION, *function))
            suggestion_consider(&suggestion, (*function)->name);
    error_set(err, SQLSTATE_UNDEFINED_FUNCTION, "processor \"%s\" does not exist", name->name);
    suggestion_hint(&suggestion, err);
    error_at(err, name->position);
    return NULL;
}
