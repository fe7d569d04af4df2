/* Databases, schemas and settings. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"
#include "commands/setting_changes.h"
#include "types/nested.h"

static bool fill_databases(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    list_each (database, &viewer.snapshot->databases) {
        if (!actor_sees(viewer.actor, securable_of(SECURABLE_DATABASE, *database)))
            continue;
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
        if (entry != NULL && !actor_sees(viewer.actor, securable_of(SECURABLE_SCHEMA, entry)))
            continue;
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

static bool check_has_settings(const Viewer *viewer, Error *err)
{
    return viewer->changes != NULL ||
           error_set(err, SQLSTATE_NOT_SUPPORTED, "settings cannot be used in this statement");
}

bool answer_setting(const Viewer *viewer, Row *row)
{
    SettingId id;
    if (!setting_find(arena_text(viewer->arena, row->args[0].bytes), &id, row->err))
        return row->call->arg_count > 1 && row->args[1].boolean && row_null(row);
    return check_has_settings(viewer, row->err) &&
           row_string(row, setting_changes_get(viewer->changes, id, viewer->arena)
                               ?: viewer->analysis->settings[id]);
}

bool answer_change_setting(const Viewer *viewer, Row *row)
{
    if (row->args[0].is_null || row->args[1].is_null) {
        error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                  "set_config() with a NULL name or value is not supported");
        return error_hint(row->err, "use RESET");
    }
    SettingId id;
    const char *value = arena_text(viewer->arena, row->args[1].bytes);
    if (!check_has_settings(viewer, row->err) ||
        !setting_find(arena_text(viewer->arena, row->args[0].bytes), &id, row->err) ||
        !setting_check(id, &value, row->err))
        return false;
    /* Another role's view or function could otherwise choose whom its reader acts as. */
    if (id == SETTING_ROLE) {
        error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                  "changing the role with set_config() is not supported");
        return error_hint(row->err, "use SET ROLE");
    }
    setting_changes_add(viewer->changes, id, value, !row->args[2].is_null && row->args[2].boolean);
    return row_string(row, arena_strdup(viewer->arena, value));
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
