#include "base/clock.h"
#include "base/log.h"
#include "commands/session_state.h"
#include "types/utf8.h"

/* Cuts between characters. */
static void copy_text(char *room, size_t size, Slice text)
{
    size_t length = MIN(text.length, size - 1);
    while (length > 0 && length < text.length && utf8_is_continuation(text.data[length]))
        length--;
    if (length > 0)
        memcpy(room, text.data, length);
    room[length] = '\0';
}

static void copy_setting(char *room, const Session *session, SettingId id)
{
    copy_text(room, MAX_ACTIVITY_NAME, slice_of(settings_get(&session->settings, id)));
}

void activity_enter(Session *session)
{
    Roster *roster = &session->services->roster;
    ActivityReport *report = &session->activity.report;
    report->connected_us = clock_wall_us();
    copy_setting(report->user, session, SETTING_SESSION_AUTHORIZATION);
    activity_note_idle(session);
    pthread_mutex_lock(&roster->lock);
    list_push(&roster->sessions, session);
    pthread_mutex_unlock(&roster->lock);
}

void session_announce(Session *session, const ClientInfo *client)
{
    pthread_mutex_lock(&session->services->roster.lock);
    session->activity.report.client = *client;
    pthread_mutex_unlock(&session->services->roster.lock);
    const ActivityReport *report = &session->activity.report;
    log_debug("session %u began: user \"%s\", database \"%s\", application \"%s\", from %s",
              client->id, report->user, report->database, report->application,
              client->host[0] != '\0' ? client->host : "a Unix socket");
}

void activity_leave(Session *session)
{
    if (session->activity.report.client.id != 0)
        log_debug("session %u ended", session->activity.report.client.id);
    Roster *roster = &session->services->roster;
    pthread_mutex_lock(&roster->lock);
    for (size_t i = 0; i < roster->sessions.count; i++)
        if (roster->sessions.items[i] == session)
            list_remove(&roster->sessions, i);
    if (roster->sessions.count == 0)
        list_deinit(&roster->sessions);
    pthread_mutex_unlock(&roster->lock);
}

void activity_note_statement(Session *session, Slice text)
{
    ActivityReport *report = &session->activity.report;
    int64_t now_us = clock_wall_us();
    pthread_mutex_lock(&session->services->roster.lock);
    report->is_active = true;
    report->statement_us = report->state_us = now_us;
    report->transaction_us = report->transaction_us ?: now_us;
    copy_text(report->statement, sizeof report->statement, text);
    pthread_mutex_unlock(&session->services->roster.lock);
}

void activity_note_idle(Session *session)
{
    ActivityReport *report = &session->activity.report;
    int64_t now_us = clock_wall_us();
    pthread_mutex_lock(&session->services->roster.lock);
    report->is_active = false;
    report->state_us = now_us;
    report->status = session->transaction.status;
    if (report->status == TRANSACTION_IDLE)
        report->transaction_us = 0;
    copy_setting(report->database, session, SETTING_DATABASE);
    copy_setting(report->application, session, SETTING_APPLICATION_NAME);
    pthread_mutex_unlock(&session->services->roster.lock);
}

void activity_note_wait(Session *session, const char *awaited_lock)
{
    pthread_mutex_lock(&session->services->roster.lock);
    session->activity.report.awaited_lock = awaited_lock;
    pthread_mutex_unlock(&session->services->roster.lock);
}

ActivityReports activity_list(Services *services, Arena *arena)
{
    Roster *roster = &services->roster;
    pthread_mutex_lock(&roster->lock);
    size_t count = roster->sessions.count;
    ActivityReports reports = {ARENA_ARRAY(arena, ActivityReport, count), count};
    for (size_t i = 0; i < count; i++)
        reports.items[i] = roster->sessions.items[i]->activity.report;
    pthread_mutex_unlock(&roster->lock);
    return reports;
}

/* Under the lock. */
static Activity *find(const Roster *roster, int64_t id)
{
    for (size_t i = 0; i < roster->sessions.count && id > 0; i++)
        if (roster->sessions.items[i]->activity.report.client.id == id)
            return &roster->sessions.items[i]->activity;
    return NULL;
}

const char *activity_user(Services *services, int64_t id, Arena *arena)
{
    pthread_mutex_lock(&services->roster.lock);
    const Activity *activity = find(&services->roster, id);
    const char *user = activity == NULL ? NULL : arena_strdup(arena, activity->report.user);
    pthread_mutex_unlock(&services->roster.lock);
    return user;
}

/* Only the loop changes the list, and no hook ends a session at once. */
static void deliver_interruptions(void *context)
{
    Roster *roster = context;
    for (size_t i = 0; i < roster->sessions.count; i++) {
        Session *session = roster->sessions.items[i];
        pthread_mutex_lock(&roster->lock);
        unsigned asked = session->activity.interruptions;
        session->activity.interruptions = 0;
        pthread_mutex_unlock(&roster->lock);
        if (asked != 0)
            session->hooks.interrupt(session->hooks.context, (asked & INTERRUPT_TERMINATE) != 0);
    }
}

void activity_interrupt(Services *services, int64_t id, Interruption interruption)
{
    pthread_mutex_lock(&services->roster.lock);
    Activity *activity = find(&services->roster, id);
    bool is_first = activity != NULL && activity->interruptions == 0;
    if (activity != NULL)
        activity->interruptions |= interruption;
    pthread_mutex_unlock(&services->roster.lock);
    if (is_first)
        mailbox_post(services->loop, deliver_interruptions, &services->roster);
}
