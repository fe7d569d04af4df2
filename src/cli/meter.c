#include "cli/meter.h"

#include "base/clock.h"
#include "base/list.h"
#include "cli/display.h"

#define SHOW_AFTER_US (500 * US_PER_MS)
#define BYTES_PER_MB 1e6
#define OBSERVER_TIMEOUT_S "2"

static const char queries_behind[] =
    "SELECT name, state, lag FROM sys.queries "
    "WHERE state IN ('NEW', 'RESTARTING') OR (state = 'RUNNING' AND lag > 0) "
    "ORDER BY state = 'RUNNING', lag DESC NULLS LAST, name";

void meter_init(Meter *meter)
{
    *meter = (Meter){.enabled = screen_can_redraw(stderr), .screen = {.stream = stderr}};
}

static bool is_due(const Meter *meter, int64_t start_us)
{
    return meter->enabled && clock_steady_us() >= MAX(meter->draw_at_us, start_us + SHOW_AFTER_US);
}

static double seconds_since(int64_t start_us)
{
    return (double)(clock_steady_us() - start_us) / US_PER_SECOND;
}

static void draw_take(Meter *meter, Buffer *text)
{
    Buffer line = {0};
    display_escape(&line, buffer_slice(text), "");
    buffer_append_byte(&line, '\n');
    screen_draw(&meter->screen, buffer_slice(&line));
    buffer_deinit(&line);
    buffer_deinit(text);
    meter->draw_at_us = clock_steady_us() + REDRAW_INTERVAL_MS * US_PER_MS;
}

void meter_show_input(Meter *meter, const char *verb, const Input *input)
{
    if (input->name == NULL || input->is_typed || !is_due(meter, input->opened_us))
        return;
    Buffer text = {0};
    double done = (double)input->bytes_read, size = (double)input->size;
    buffer_printf(&text, "%s %s: line %d, %.1f", verb, basename(input->name), input->line,
                  done / BYTES_PER_MB);
    if (done <= size && size > 0)
        buffer_printf(&text, " of %.1f MB (%d%%)", size / BYTES_PER_MB, (int)(100 * done / size));
    else
        buffer_append_text(&text, " MB");
    buffer_printf(&text, ", %.1f s", seconds_since(input->opened_us));
    draw_take(meter, &text);
}

static PGconn *connect_like(PGconn *connection)
{
    PQconninfoOption *options = PQconninfo(connection);
    List(const char *) keywords = {0}, values = {0};
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++) {
        bool is_timeout = strcmp(option->keyword, "connect_timeout") == 0;
        list_push(&keywords, option->keyword);
        list_push(&values, is_timeout ? OBSERVER_TIMEOUT_S : option->val);
    }
    list_push(&keywords, NULL);
    PGconn *observer = PQconnectdbParams(keywords.items, values.items, false);
    list_deinit(&keywords);
    list_deinit(&values);
    PQconninfoFree(options);
    return observer;
}

/* A server that has no room for the observer leaves only the time to show. */
void meter_show_flush(Meter *meter, PGconn *connection, int64_t start_us)
{
    if (!is_due(meter, start_us))
        return;
    if (meter->observer == NULL)
        meter->observer = connect_like(connection);
    PGresult *behind = PQexec(meter->observer, queries_behind);
    Buffer text = {0};
    buffer_printf(&text, "FLUSH: %.1f s", seconds_since(start_us));
    for (int i = 0; i < PQntuples(behind); i++) {
        const char *state = PQgetvalue(behind, i, 1);
        bool runs = strcmp(state, "RUNNING") == 0;
        buffer_printf(&text, "%s %s (%s%s)", i == 0 ? ", waiting for" : ",",
                      PQgetvalue(behind, i, 0), runs ? "lag " : "",
                      runs ? PQgetvalue(behind, i, 2) : state);
    }
    if (PQresultStatus(behind) == PGRES_TUPLES_OK && PQntuples(behind) == 0)
        buffer_append_text(&text, ", waiting for stores");
    PQclear(behind);
    draw_take(meter, &text);
}

void meter_hide(Meter *meter)
{
    screen_erase(&meter->screen);
    PQfinish(meter->observer);
    meter->observer = NULL;
}
