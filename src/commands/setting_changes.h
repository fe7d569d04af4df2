/* What one statement's calls of set_config() ask for. They run on any thread, while only the loop
 * may change a session's settings: it does so before the client hears more of the statement. */
#pragma once

#include "commands/settings.h"

typedef struct SettingChanges SettingChanges;

SettingChanges *setting_changes_create(void);
/* Accepts NULL. */
void setting_changes_destroy(SettingChanges *changes);
/* Copies the value, which has been checked. Thread: any. */
void setting_changes_add(SettingChanges *changes, SettingId id, const char *value, bool local);
/* A copy of the value last asked for, or NULL. Thread: any. */
const char *setting_changes_get(SettingChanges *changes, SettingId id, Arena *arena);
/* Makes those that have not been made yet. Accepts NULL. Thread: loop. */
void setting_changes_apply(SettingChanges *changes, Settings *settings);
