/* PostgreSQL's functions for reading its catalog. */
#include "functions/array.h"
#include "functions/inquiry.h"
#include "functions/tables.h"

#include <inttypes.h>

#define UTF8_ENCODING 6

INQUIRY_KERNEL(format_type, FORMAT_TYPE)
INQUIRY_KERNEL(role_name, ROLE_NAME)
INQUIRY_KERNEL(relation_is_visible, RELATION_IS_VISIBLE)
INQUIRY_KERNEL(type_is_visible, TYPE_IS_VISIBLE)
INQUIRY_KERNEL(function_is_visible, FUNCTION_IS_VISIBLE)
INQUIRY_KERNEL(description, DESCRIPTION)
INQUIRY_KERNEL(column_description, COLUMN_DESCRIPTION)
INQUIRY_KERNEL(index_definition, INDEX_DEFINITION)
INQUIRY_KERNEL(constraint_definition, CONSTRAINT_DEFINITION)
INQUIRY_KERNEL(view_definition, VIEW_DEFINITION)
INQUIRY_KERNEL(function_definition, FUNCTION_DEFINITION)
INQUIRY_KERNEL(function_arguments, FUNCTION_ARGUMENTS)
INQUIRY_KERNEL(function_result, FUNCTION_RESULT)
INQUIRY_KERNEL(session_user, SESSION_USER)
INQUIRY_KERNEL(current_schemas, SCHEMAS)
INQUIRY_KERNEL(setting, SETTING)
INQUIRY_KERNEL(change_setting, CHANGE_SETTING)
INQUIRY_KERNEL(table_privilege, TABLE_PRIVILEGE)
INQUIRY_KERNEL(column_privilege, COLUMN_PRIVILEGE)
INQUIRY_KERNEL(schema_privilege, SCHEMA_PRIVILEGE)
INQUIRY_KERNEL(database_privilege, DATABASE_PRIVILEGE)
INQUIRY_KERNEL(has_role, HAS_ROLE)
INQUIRY_KERNEL(session_id, SESSION_ID)
INQUIRY_KERNEL(cancel, CANCEL)
INQUIRY_KERNEL(terminate, TERMINATE)
ROW_KERNEL(row_identity)
ROW_KERNEL(row_null)

static bool find_object(Row *row)
{
    return row_inquire(row) || (!error_is(row->err, SQLSTATE_NOT_SUPPORTED) && row_null(row));
}
ROW_KERNEL_WITH(find_object, find_object, INQUIRY_FIND_OBJECT)

static bool never(Row *row)
{
    return row_boolean(row, false);
}
ROW_KERNEL(never)

static bool no_object(Row *row)
{
    return row_integer(row, 0);
}
ROW_KERNEL(no_object)

static bool encoding_name(Row *row)
{
    bool is_ours = row->call->arg_count == 0 || row->args[0].i64 == UTF8_ENCODING;
    return row_bytes(row, slice_of(is_ours ? "UTF8" : ""));
}
ROW_KERNEL(encoding_name)

static bool pretty_size(Row *row)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    Int128 halves = (Int128)row->args[0].i64 * 2;
    size_t unit = 0;
    for (; unit + 1 < LENGTH_OF(units) && MAX(halves, -halves) >= 20 * 1024 - 1; unit++)
        halves /= 1024;
    buffer_printf(&row->text, "%" PRId64 " %s", (int64_t)((halves + (halves < 0 ? -1 : 1)) / 2),
                  units[unit]);
    return row_text(row);
}
ROW_KERNEL(pretty_size)

#define ASKS(result, ...) {__VA_ARGS__}, TYPE_##result, FUNCTION_STRICT | FUNCTION_CATALOG
#define KNOWS(result, ...) {__VA_ARGS__}, TYPE_##result, FUNCTION_STRICT
/* A question about a kind of object that does not exist here. */
#define ABSENT(name, example, ...)                                            \
    {                                                                         \
        name, __VA_ARGS__, row_null_kernel, "NULL: there is no such object.", \
        {                                                                     \
            name example " IS NULL", "t"                                      \
        }                                                                     \
    }
#define UNMEASURED(name, type)                                                       \
    {                                                                                \
        name, KNOWS(BIGINT, type), row_null_kernel, "NULL: sizes are not measured.", \
        {                                                                            \
            name "(1) IS NULL", "t"                                                  \
        }                                                                            \
    }

/* clang-format off */
const ScalarFunction catalog_functions[] = {
    {"format_type", {TYPE_OID, TYPE_INTEGER}, TYPE_VARCHAR, FUNCTION_CATALOG, format_type_kernel,
     "A type's name, with its modifier.", {"format_type(1043, 14)", "character varying(10)"}},
    {"to_regclass", ASKS(REGCLASS, TYPE_VARCHAR), find_object_kernel,
     "The relation of that name, or NULL.", {"to_regclass('pg_class')::oid", "1259"}},
    {"to_regtype", ASKS(REGTYPE, TYPE_VARCHAR), find_object_kernel,
     "The type of that name, or NULL.", {"to_regtype('int8')", "bigint"}},
    {"to_regnamespace", ASKS(REGNAMESPACE, TYPE_VARCHAR), find_object_kernel,
     "The schema of that name, or NULL.", {"to_regnamespace('public')", "public"}},
    {"current_schemas", ASKS(TEXTS, TYPE_BOOLEAN), current_schemas_kernel,
     "The schemas that are searched, with pg_catalog or without.",
     {"current_schemas(true)", "{pg_catalog,public}"}},
    {"session_user", ASKS(VARCHAR, 0), session_user_kernel,
     "The user or API token that logged in.", {"session_user", "admin"}},
    {"current_setting", ASKS(VARCHAR, TYPE_VARCHAR), setting_kernel,
     "As SHOW. If the second argument is true, an unknown name gives NULL.",
     {"current_setting('server_encoding')", "UTF8"}},
    {"current_setting", ASKS(VARCHAR, TYPE_VARCHAR, TYPE_BOOLEAN), setting_kernel},
    {"set_config", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BOOLEAN}, TYPE_VARCHAR,
     FUNCTION_CATALOG | FUNCTION_RANDOM, change_setting_kernel,
     "As SET, or as SET LOCAL if the third argument is true. Gives the new value.",
     {"set_config('statement_timeout', '60000', true)", "1min"}},
    {"pg_backend_pid", {0}, TYPE_INTEGER, FUNCTION_CATALOG, session_id_kernel,
     "The session's pid in pg_stat_activity.", {"pg_backend_pid() > 0", "t"}},
    {"pg_cancel_backend", ASKS(BOOLEAN, TYPE_INTEGER) | FUNCTION_RANDOM, cancel_kernel,
     "Cancels that session's statement. False if there is no such session.",
     {"pg_cancel_backend(0)", "f"}},
    {"pg_terminate_backend", ASKS(BOOLEAN, TYPE_INTEGER) | FUNCTION_RANDOM, terminate_kernel,
     "Ends that session. False if there is none.", {"pg_terminate_backend(0)", "f"}},
    {"pg_table_is_visible", ASKS(BOOLEAN, TYPE_OID), relation_is_visible_kernel,
     "Whether the relation's name needs no schema.", {"pg_table_is_visible(1259)", "t"}},
    {"pg_type_is_visible", ASKS(BOOLEAN, TYPE_OID), type_is_visible_kernel,
     "The same for a type.", {"pg_type_is_visible(20)", "t"}},
    {"pg_function_is_visible", ASKS(BOOLEAN, TYPE_OID), function_is_visible_kernel,
     "The same for a function.", {"pg_function_is_visible('md5'::regproc)", "t"}},
    {"obj_description", ASKS(VARCHAR, TYPE_OID, TYPE_VARCHAR), description_kernel,
     "The comment on a relation or function.", {"obj_description(1259, 'pg_class') IS NULL", "t"}},
    {"obj_description", ASKS(VARCHAR, TYPE_OID), description_kernel},
    {"col_description", ASKS(VARCHAR, TYPE_OID, TYPE_INTEGER), column_description_kernel,
     "The comment on a column.", {"col_description(1259, 1) IS NULL", "t"}},
    {"pg_get_expr", KNOWS(VARCHAR, TYPE_VARCHAR, TYPE_OID), row_identity_kernel,
     "The text of a column's default.", {"pg_get_expr('now()', 0)", "now()"}},
    {"pg_get_expr", KNOWS(VARCHAR, TYPE_VARCHAR, TYPE_OID, TYPE_BOOLEAN), row_identity_kernel},
    {"pg_get_indexdef", ASKS(VARCHAR, TYPE_OID), index_definition_kernel,
     "An index as PostgreSQL would define it, or the column at that place in it.",
     {"pg_get_indexdef(0) IS NULL", "t"}},
    {"pg_get_indexdef", ASKS(VARCHAR, TYPE_OID, TYPE_INTEGER, TYPE_BOOLEAN), index_definition_kernel},
    {"pg_get_constraintdef", ASKS(VARCHAR, TYPE_OID), constraint_definition_kernel,
     "A primary key's clause.", {"pg_get_constraintdef(0) IS NULL", "t"}},
    {"pg_get_constraintdef", ASKS(VARCHAR, TYPE_OID, TYPE_BOOLEAN), constraint_definition_kernel},
    {"pg_get_viewdef", ASKS(VARCHAR, TYPE_REGCLASS), view_definition_kernel,
     "The SELECT that a relation was created with.", {"left(pg_get_viewdef('pg_tables'), 6)", "SELECT"}},
    {"pg_get_viewdef", ASKS(VARCHAR, TYPE_REGCLASS, TYPE_ANY), view_definition_kernel},
    {"pg_get_functiondef", ASKS(VARCHAR, TYPE_OID), function_definition_kernel,
     "A user's CREATE FUNCTION.", {"pg_get_functiondef(0) IS NULL", "t"}},
    {"pg_get_function_arguments", ASKS(VARCHAR, TYPE_OID), function_arguments_kernel,
     "A function's parameters.", {"pg_get_function_arguments('to_regtype'::regproc)", "character varying"}},
    {"pg_get_function_identity_arguments", ASKS(VARCHAR, TYPE_OID), function_arguments_kernel,
     "The same.", {"pg_get_function_identity_arguments('pg_get_userbyid'::regproc)", "oid"}},
    {"pg_get_function_result", ASKS(VARCHAR, TYPE_OID), function_result_kernel,
     "The type of its result.", {"pg_get_function_result('pg_table_size'::regproc)", "bigint"}},
    {"pg_get_userbyid", ASKS(VARCHAR, TYPE_OID), role_name_kernel,
     "The name of a user or role.", {"pg_get_userbyid('admin'::regrole)", "admin"}},
    {"has_table_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_VARCHAR), table_privilege_kernel,
     "Whether the current user, or one named first, has any of these privileges on a relation.",
     {"has_table_privilege('pg_class', 'SELECT')", "t"}},
    {"has_table_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), table_privilege_kernel},
    {"has_any_column_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_VARCHAR), table_privilege_kernel,
     "The same.", {"has_any_column_privilege('pg_class', 'SELECT')", "t"}},
    {"has_any_column_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), table_privilege_kernel},
    {"has_column_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), column_privilege_kernel,
     "The same: a column has its relation's privileges.",
     {"has_column_privilege('pg_class', 'oid', 'SELECT')", "t"}},
    {"has_column_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), column_privilege_kernel},
    {"has_schema_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_VARCHAR), schema_privilege_kernel,
     "The same for a schema.", {"has_schema_privilege('public', 'USAGE')", "t"}},
    {"has_schema_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), schema_privilege_kernel},
    {"has_database_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_VARCHAR), database_privilege_kernel,
     "The same for a database.", {"has_database_privilege('millrace', 'CONNECT')", "t"}},
    {"has_database_privilege", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), database_privilege_kernel},
    {"pg_has_role", ASKS(BOOLEAN, TYPE_ANY, TYPE_VARCHAR), has_role_kernel,
     "Whether the current user, or one named first, has a role.", {"pg_has_role('admin', 'USAGE')", "t"}},
    {"pg_has_role", ASKS(BOOLEAN, TYPE_ANY, TYPE_ANY, TYPE_VARCHAR), has_role_kernel},
    {"pg_encoding_to_char", KNOWS(VARCHAR, TYPE_INTEGER), encoding_name_kernel,
     "The name of a database's encoding.", {"pg_encoding_to_char(6)", "UTF8"}},
    {"getdatabaseencoding", KNOWS(VARCHAR, 0), encoding_name_kernel,
     "The encoding of all text.", {"getdatabaseencoding()", "UTF8"}},
    {"pg_client_encoding", KNOWS(VARCHAR, 0), encoding_name_kernel,
     "The same.", {"pg_client_encoding()", "UTF8"}},
    {"pg_size_pretty", KNOWS(VARCHAR, TYPE_BIGINT), pretty_size_kernel,
     "A number of bytes, in a fitting unit.", {"pg_size_pretty(123456789)", "118 MB"}},
    {"pg_is_in_recovery", KNOWS(BOOLEAN, 0), never_kernel,
     "False: no server is a standby.", {"pg_is_in_recovery()", "f"}},
    {"pg_relation_is_publishable", KNOWS(BOOLEAN, TYPE_OID), never_kernel,
     "False: there are no publications.", {"pg_relation_is_publishable(1259)", "f"}},
    {"pg_is_other_temp_schema", KNOWS(BOOLEAN, TYPE_OID), never_kernel,
     "False: there are no temporary schemas.", {"pg_is_other_temp_schema(11)", "f"}},
    {"pg_my_temp_schema", KNOWS(OID, 0), no_object_kernel,
     "0, for the same reason.", {"pg_my_temp_schema()", "0"}},
    {"pg_advisory_unlock_all", KNOWS(VARCHAR, 0), row_null_kernel,
     "Does nothing, as no advisory lock can be held. Pools call it.",
     {"pg_advisory_unlock_all() IS NULL", "t"}},
    UNMEASURED("pg_database_size", TYPE_ANY),
    UNMEASURED("pg_indexes_size", TYPE_REGCLASS),
    UNMEASURED("pg_relation_size", TYPE_REGCLASS),
    UNMEASURED("pg_table_size", TYPE_REGCLASS),
    UNMEASURED("pg_total_relation_size", TYPE_REGCLASS),
    ABSENT("pg_collation_is_visible", "(1)", KNOWS(BOOLEAN, TYPE_OID)),
    ABSENT("pg_get_function_sqlbody", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    ABSENT("pg_get_partkeydef", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    ABSENT("pg_get_ruledef", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    {"pg_get_ruledef", KNOWS(VARCHAR, TYPE_OID, TYPE_BOOLEAN), row_null_kernel},
    ABSENT("pg_get_serial_sequence", "('t', 'id')", KNOWS(VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR)),
    ABSENT("pg_get_statisticsobjdef_columns", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    ABSENT("pg_get_triggerdef", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    {"pg_get_triggerdef", KNOWS(VARCHAR, TYPE_OID, TYPE_BOOLEAN), row_null_kernel},
    ABSENT("pg_tablespace_location", "(1)", KNOWS(VARCHAR, TYPE_OID)),
    ABSENT("shobj_description", "(1, 'pg_database')", KNOWS(VARCHAR, TYPE_OID, TYPE_VARCHAR)),
    {0},
};
/* clang-format on */
