/* Databases, schemas and settings. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "commands/settings.h"
#include "types/nested.h"

static bool fill_databases(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    list_each (database, &viewer.snapshot->databases) {
        put_integer(filling, oid_of(OID_DATABASE, (*database)->id));
        put_text(filling, (*database)->name);
        put_integer(filling, role_oid(&viewer, (*database)->owner));
        put_acl(filling, &viewer, SECURABLE_DATABASE, *database);
    }
    return true;
}

static bool fill_namespaces(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    Namespaces namespaces = namespaces_list(&viewer);
    list_each (namespace, &namespaces) {
        const SchemaEntry *entry = namespace->entry;
        put_integer(filling, namespace->oid);
        put_text(filling, namespace->name);
        put_integer(filling, role_oid(&viewer, entry == NULL ? NULL : entry->owner));
        put_acl(filling, &viewer, SECURABLE_SCHEMA, entry);
    }
    return true;
}

static void put_choices(Filling *filling, const char *const *choices)
{
    Values values = {0};
    for (; choices != NULL && *choices != NULL; choices++)
        list_push_in(filling->arena, &values, text_value(*choices));
    put_text(filling, values.count > 0 ? "enum" : "string");
    if (values.count > 0)
        put_array(filling, nested_scalar_array(TYPE_VARCHAR), values.items, values.count);
    else
        put_null(filling);
}

static bool fill_settings(Filling *filling, Error *err UNUSED)
{
    const char *const *values = filling->task->analysis->settings;
    for (SettingId id = 0; values != NULL && id < SETTING_COUNT; id++) {
        const Setting *setting = &settings_table[id];
        put_text(filling, setting->name);
        put_text(filling, values[id]);
        put_text(filling, setting->summary);
        put_text(filling, setting->flags & SETTING_FIXED ? "internal" : "user");
        put_choices(filling, setting->choices);
        put_text(filling, setting->initial);
    }
    return true;
}

bool answer_setting(const Viewer *viewer, Row *row)
{
    SettingId id;
    if (!setting_find(arena_text(viewer->arena, row->args[0].bytes), &id, row->err))
        return row->option == INQUIRY_SETTING && row->call->arg_count > 1 && row->args[1].boolean &&
               row_null(row);
    return viewer->analysis->settings != NULL
               ? row_string(row, viewer->analysis->settings[id])
               : error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                           "settings cannot be read in this statement");
}

/* A query runs apart from its session, which alone may change settings. */
bool answer_change_setting(const Viewer *viewer, Row *row)
{
    if (!answer_setting(viewer, row))
        return false;
    if (!row->result.is_null && slice_equals(row->result.bytes, row->args[1].bytes))
        return true;
    error_set(row->err, SQLSTATE_NOT_SUPPORTED,
              "changing a setting with set_config() is not supported");
    return error_hint(row->err, "use SET");
}

/* clang-format off */
const PgTable pg_server_tables[] = {
    {"pg_database", 1262, "oid oid, datname name, datdba oid, datacl aclitem[]",
     "encoding int=6, datlocprovider char=c, datistemplate bool=f, datallowconn bool=t, "
     "datconnlimit int=-1, dattablespace oid=1663, datcollate text=C, datctype text=C.UTF-8, "
     "daticulocale text, datcollversion text, tableoid oid=1262", fill_databases},
    {"pg_namespace", 2615, "oid oid, nspname name, nspowner oid, nspacl aclitem[]",
     "tableoid oid=2615", fill_namespaces},
    {"pg_settings", 0,
     "name text, setting text, short_desc text, context text, vartype text, enumvals text[], "
     "boot_val text",
     "unit text, category text, extra_desc text, source text, min_val text, max_val text, "
     "pending_restart bool=f", fill_settings},
    {0},
};
/* clang-format on */
