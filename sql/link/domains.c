#include "sql/link/domains.h"

#include "base/suggest.h"
#include "types/type_name.h"

static void refuse_missing(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                           const Name *name, Error *err)
{
    Suggestion suggestion = {.typed = name->name};
    list_each (domain, &snapshot->domains)
        if ((*domain)->schema == schema)
            suggestion_consider(&suggestion, (*domain)->name);
    if (suggestion.nearest != NULL || type_from_name(name->name, NULL, 0, &(Type){0}, err)) {
        error_set(err, SQLSTATE_UNDEFINED_OBJECT, "domain \"%s\" does not exist", name->name);
        suggestion_hint(&suggestion, err);
    }
    error_at(err, name->position);
}

const DomainEntry *resolve_domain(const PlanContext *context, const Name *name, Error *err)
{
    const SchemaEntry *schema = resolve_schema_holding(context, name, OBJECT_DOMAIN, &(Error){0});
    const DomainEntry *domain =
        schema == NULL ? NULL : snapshot_domain(context->snapshot, schema, name->name);
    if (domain == NULL)
        refuse_missing(context->snapshot, schema, name, err);
    return domain;
}

const DomainEntry *domain_use(const PlanContext *context, const Name *name, Error *err)
{
    const DomainEntry *domain = resolve_domain(context, name, err);
    if (domain == NULL)
        return NULL;
    if (context->actor != NULL &&
        !actor_require(context->actor, PRIVILEGE_USAGE,
                       securable_of(SECURABLE_SCHEMA, domain->schema), err)) {
        error_at(err, name->position);
        return NULL;
    }
    if (context->uses != NULL && !catalog_ids_hold(&context->uses->domains, domain->id))
        list_push_in(context->arena, &context->uses->domains, domain->id);
    return domain;
}

bool domain_declare_column(const PlanContext *context, const ColumnDefinition *definition,
                           Column *out, Error *err)
{
    *out = definition->column;
    if (definition->domain == NULL)
        return true;
    const DomainEntry *domain = domain_use(context, definition->domain, err);
    if (domain == NULL)
        return false;
    out->type = domain->type;
    out->domain_id = domain->id;
    return true;
}
