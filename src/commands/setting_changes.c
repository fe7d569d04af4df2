#include "commands/setting_changes.h"

typedef struct SettingChange {
    char *lasting, *local; /* If there are both, `local` came later. */
    bool is_due;
} SettingChange;

struct SettingChanges {
    pthread_mutex_t lock;
    SettingChange of[SETTING_COUNT];
};

SettingChanges *setting_changes_create(void)
{
    SettingChanges *changes = NEW(SettingChanges);
    pthread_mutex_init(&changes->lock, NULL);
    return changes;
}

void setting_changes_destroy(SettingChanges *changes)
{
    if (changes == NULL)
        return;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        free(changes->of[id].lasting);
        free(changes->of[id].local);
    }
    pthread_mutex_destroy(&changes->lock);
    free(changes);
}

void setting_changes_add(SettingChanges *changes, SettingId id, const char *value, bool local)
{
    SettingChange *change = &changes->of[id];
    char *copy = memory_strdup(value);
    pthread_mutex_lock(&changes->lock);
    free(change->local);
    change->local = local ? copy : NULL;
    if (!local) {
        free(change->lasting);
        change->lasting = copy;
    }
    change->is_due = true;
    pthread_mutex_unlock(&changes->lock);
}

const char *setting_changes_get(SettingChanges *changes, SettingId id, Arena *arena)
{
    pthread_mutex_lock(&changes->lock);
    const char *value = changes->of[id].local ?: changes->of[id].lasting;
    value = value == NULL ? NULL : arena_strdup(arena, value);
    pthread_mutex_unlock(&changes->lock);
    return value;
}

void setting_changes_apply(SettingChanges *changes, Settings *settings)
{
    if (changes == NULL)
        return;
    pthread_mutex_lock(&changes->lock);
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        SettingChange *change = &changes->of[id];
        if (change->is_due && change->lasting != NULL)
            settings_assign(settings, id, change->lasting, false);
        if (change->is_due && change->local != NULL)
            settings_assign(settings, id, change->local, true);
        change->is_due = false;
    }
    pthread_mutex_unlock(&changes->lock);
}
