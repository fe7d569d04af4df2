/* PostgreSQL's system views, and the standard's. */
#include "commands/pg_catalog/registry.h"

#define CLASSES "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
/* The standard lists only what the user has some privilege on. */
#define USABLE "has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"
#define TABLE_NAME \
    "current_database() AS table_catalog, n.nspname AS table_schema, c.relname AS table_name"
#define CONSTRAINT_NAME                                                          \
    "current_database() AS constraint_catalog, n.nspname AS constraint_schema, " \
    "k.conname AS constraint_name"
#define KEYS CLASSES " JOIN pg_constraint k ON k.conrelid = c.oid"
#define KEY_COLUMNS KEYS " JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (k.conkey)"
#define DATA_TYPE "CASE WHEN t.typcategory = 'A' THEN 'ARRAY' ELSE format_type(t.oid, NULL) END"

/* clang-format off */
const PgView pg_views[] = {
    {PG_CATALOG_NAME, "pg_tables",
     "SELECT n.nspname AS schemaname, c.relname AS tablename, "
     "pg_get_userbyid(c.relowner) AS tableowner, NULL::name AS tablespace, "
     "c.relhasindex AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity "
     "FROM " CLASSES " WHERE c.relkind = 'r'"},
    {PG_CATALOG_NAME, "pg_views",
     "SELECT n.nspname AS schemaname, c.relname AS viewname, "
     "pg_get_userbyid(c.relowner) AS viewowner, pg_get_viewdef(c.oid) AS definition "
     "FROM " CLASSES " WHERE c.relkind = 'v'"},
    {PG_CATALOG_NAME, "pg_matviews",
     "SELECT n.nspname AS schemaname, c.relname AS matviewname, "
     "pg_get_userbyid(c.relowner) AS matviewowner, NULL::name AS tablespace, "
     "c.relhasindex AS hasindexes, true AS ispopulated, pg_get_viewdef(c.oid) AS definition "
     "FROM " CLASSES " WHERE c.relkind = 'm'"},
    {PG_CATALOG_NAME, "pg_indexes",
     "SELECT n.nspname AS schemaname, c.relname AS tablename, i.relname AS indexname, "
     "NULL::name AS tablespace, pg_get_indexdef(i.oid) AS indexdef FROM " CLASSES
     " JOIN pg_index x ON x.indrelid = c.oid JOIN pg_class i ON i.oid = x.indexrelid"},
    {PG_CATALOG_NAME, "pg_user",
     "SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, "
     "rolsuper AS usesuper, false AS userepl, false AS usebypassrls, rolpassword AS passwd, "
     "rolvaliduntil AS valuntil, rolconfig AS useconfig FROM pg_roles WHERE rolcanlogin"},

    {INFORMATION_SCHEMA_NAME, "schemata",
     "SELECT current_database() AS catalog_name, nspname AS schema_name, "
     "pg_get_userbyid(nspowner) AS schema_owner FROM pg_namespace "
     "WHERE has_schema_privilege(oid, 'USAGE, CREATE')"},
    /* Many tools look nowhere else, so materialized views are here too. */
    {INFORMATION_SCHEMA_NAME, "tables",
     "SELECT " TABLE_NAME ", CASE c.relkind WHEN 'r' THEN 'BASE TABLE' ELSE 'VIEW' END AS table_type, "
     "CASE c.relkind WHEN 'r' THEN 'YES' ELSE 'NO' END AS is_insertable_into, 'NO' AS is_typed "
     "FROM " CLASSES " WHERE c.relkind <> 'i' AND " USABLE},
    {INFORMATION_SCHEMA_NAME, "views",
     "SELECT " TABLE_NAME ", pg_get_viewdef(c.oid) AS view_definition, 'NONE' AS check_option, "
     "'NO' AS is_updatable, 'NO' AS is_insertable_into "
     "FROM " CLASSES " WHERE c.relkind IN ('v', 'm') AND " USABLE},
    {INFORMATION_SCHEMA_NAME, "columns",
     "SELECT " TABLE_NAME ", a.attname AS column_name, a.attnum::int AS ordinal_position, "
     "d.adbin AS column_default, CASE WHEN a.attnotnull THEN 'NO' ELSE 'YES' END AS is_nullable, "
     DATA_TYPE " AS data_type, "
     "CASE t.typname WHEN 'varchar' THEN nullif(a.atttypmod, -1) - 4 END AS character_maximum_length, "
     "CASE t.typname WHEN 'int2' THEN 16 WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 "
     "WHEN 'float4' THEN 24 WHEN 'float8' THEN 53 "
     "WHEN 'numeric' THEN (nullif(a.atttypmod, -1) - 4) / 65536 END AS numeric_precision, "
     "CASE WHEN t.typname = 'numeric' THEN 10 "
     "WHEN t.typname IN ('int2', 'int4', 'int8', 'float4', 'float8') THEN 2 END AS numeric_precision_radix, "
     "CASE WHEN t.typname = 'numeric' THEN (nullif(a.atttypmod, -1) - 4) % 65536 "
     "WHEN t.typname IN ('int2', 'int4', 'int8') THEN 0 END AS numeric_scale, "
     "CASE WHEN t.typname = 'date' THEN 0 WHEN t.typcategory IN ('D', 'T') "
     "THEN coalesce(nullif(a.atttypmod, -1), 6) END AS datetime_precision, "
     "NULL AS interval_type, NULL AS character_set_name, NULL AS collation_name, "
     "NULL AS domain_schema, NULL AS domain_name, current_database() AS udt_catalog, "
     "'pg_catalog' AS udt_schema, t.typname AS udt_name, 'NO' AS is_identity, "
     "NULL AS identity_generation, NULL AS identity_start, NULL AS identity_increment, "
     "'NEVER' AS is_generated, NULL AS generation_expression, "
     "CASE c.relkind WHEN 'r' THEN 'YES' ELSE 'NO' END AS is_updatable "
     "FROM " CLASSES " JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid "
     "LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum "
     "WHERE c.relkind <> 'i' AND " USABLE},
    {INFORMATION_SCHEMA_NAME, "table_constraints",
     "SELECT " CONSTRAINT_NAME ", " TABLE_NAME ", 'PRIMARY KEY' AS constraint_type, "
     "'NO' AS is_deferrable, 'NO' AS initially_deferred, 'YES' AS enforced FROM " KEYS " WHERE " USABLE},
    {INFORMATION_SCHEMA_NAME, "key_column_usage",
     "SELECT " CONSTRAINT_NAME ", " TABLE_NAME ", a.attname AS column_name, "
     "array_position(k.conkey, a.attnum) AS ordinal_position, "
     "NULL::int AS position_in_unique_constraint FROM " KEY_COLUMNS " WHERE " USABLE},
    {INFORMATION_SCHEMA_NAME, "constraint_column_usage",
     "SELECT " TABLE_NAME ", a.attname AS column_name, " CONSTRAINT_NAME
     " FROM " KEY_COLUMNS " WHERE " USABLE},
    {INFORMATION_SCHEMA_NAME, "referential_constraints",
     "SELECT " CONSTRAINT_NAME ", NULL AS unique_constraint_catalog, NULL AS unique_constraint_schema, "
     "NULL AS unique_constraint_name, NULL AS match_option, NULL AS update_rule, NULL AS delete_rule "
     "FROM " KEYS " WHERE k.contype = 'f'"},
    {INFORMATION_SCHEMA_NAME, "routines",
     "SELECT current_database() AS specific_catalog, n.nspname AS specific_schema, "
     "p.proname || '_' || p.oid AS specific_name, current_database() AS routine_catalog, "
     "n.nspname AS routine_schema, p.proname AS routine_name, 'FUNCTION' AS routine_type, "
     DATA_TYPE " AS data_type, p.prosrc AS routine_definition FROM pg_proc p "
     "JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_type t ON t.oid = p.prorettype "
     "WHERE p.prosrc IS NOT NULL"},
    {0},
};
/* clang-format on */
