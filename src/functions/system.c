/* Functions of the server and the session. */
#include "config.h"
#include "functions/kernel.h"
#include "functions/tables.h"

#include <uuid/uuid.h>

static bool version(Row *row)
{
    /* Clients read from this what to expect of the protocol. */
    return row_bytes(row, slice_of("PostgreSQL 15.0 (Millrace " PACKAGE_VERSION ")"));
}
ROW_KERNEL(version)

static bool return_name(Row *row, const char *name)
{
    return name == NULL ? row_null(row) : row_copy(row, slice_of(name));
}

static bool current_user(Row *row)
{
    return return_name(row, row->call->context->user);
}
ROW_KERNEL(current_user)

static bool current_database(Row *row)
{
    return return_name(row, row->call->context->database);
}
ROW_KERNEL(current_database)

static bool current_schema(Row *row)
{
    return return_name(row, row->call->context->schema);
}
ROW_KERNEL(current_schema)

static bool type_of(Row *row)
{
    return row_bytes(row, slice_of(type_infos[row_type(row, 0)].postgres_name));
}
ROW_KERNEL(type_of)

static bool random_uuid(Row *row)
{
    uuid_t id;
    uuid_generate_random(id);
    if (row->call->result.id == TYPE_UUID)
        return row_copy(row, (Slice){(const char *)id, sizeof id});
    char text[UUID_STR_LEN];
    uuid_unparse_lower(id, text);
    return row_copy(row, slice_of(text));
}
ROW_KERNEL(random_uuid)

/* clang-format off */
const ScalarFunction system_functions[] = {
    {"version", {0}, TYPE_VARCHAR, 0, version_kernel,
     "The version of PostgreSQL that clients should expect, and Millrace's own.",
     {"left(version(), 15)", "PostgreSQL 15.0"}},
    {"current_user", {0}, TYPE_VARCHAR, 0, current_user_kernel,
     "The role that the session acts as.", {"current_user", "admin"}},
    {"current_database", {0}, TYPE_VARCHAR, 0, current_database_kernel,
     "The database in use.", {"current_database()", "millrace"}},
    {"current_schema", {0}, TYPE_VARCHAR, 0, current_schema_kernel,
     "The schema in use.", {"current_schema()", "public"}},
    {"pg_typeof", {TYPE_ANY}, TYPE_VARCHAR, 0, type_of_kernel,
     "The name of the argument's type.", {"pg_typeof(ARRAY[1.5])", "numeric[]"}},
    {"gen_random_uuid", {0}, TYPE_UUID, FUNCTION_RANDOM, random_uuid_kernel,
     "A random UUID.", {"gen_random_uuid() = gen_random_uuid()", "f"}},
    {"uuid", {0}, TYPE_VARCHAR, FUNCTION_RANDOM, random_uuid_kernel,
     "A random UUID, as text.", {"length(uuid())", "36"}},
    {0},
};
/* clang-format on */
