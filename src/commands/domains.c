/* CREATE DOMAIN, and sys.domains. */
#include "catalog/change.h"
#include "commands/tables.h"
#include "types/type_name.h"

static bool create_domain(Task *task, Error *err)
{
    const Statement *create = task->statement;
    DomainEntry domain = {.schema = resolve_schema_of(&task->context, &create->name, err),
                          .name = create->name.name,
                          .owner = task->analysis->user,
                          .type = create->returns};
    if (domain.schema == NULL)
        return false;
    if (snapshot_domain(task->context.snapshot, domain.schema, domain.name) != NULL)
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_OBJECT, "domain", err);
    return catalog_add_domain(task->catalog, &domain, err);
}

const Command create_domain_command = {"CREATE DOMAIN", .flags = COMMAND_WRITES,
                                       .change = create_domain};

static const Column domain_columns[] = {
    {"name", {TYPE_VARCHAR}}, {"schema_name", {TYPE_VARCHAR}}, {"database_name", {TYPE_VARCHAR}},
    {"type", {TYPE_VARCHAR}}, {"owner", {TYPE_VARCHAR}},       {"created_at", {TYPE_TIMESTAMPTZ}},
};

/* Whoever may use a schema may use its domains. */
static bool fill_domains(Filling *filling, Error *err UNUSED)
{
    list_each (item, &filling->snapshot->domains) {
        const DomainEntry *domain = *item;
        if ((filling->scope.schema != NULL && filling->scope.schema != domain->schema) ||
            !filling_shows(filling, SECURABLE_SCHEMA, domain->schema))
            continue;
        put_text(filling, domain->name);
        put_text(filling, domain->schema->name);
        put_text(filling, domain->schema->database->name);
        put_text(filling, type_to_name(domain->type, filling->arena));
        put_text(filling, domain->owner);
        put_integer(filling, domain->created_us);
    }
    return true;
}

const SystemTable domains_table = {SYSTEM_RELATION("domains", domain_columns), fill_domains};
