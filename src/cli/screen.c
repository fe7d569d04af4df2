#include "cli/screen.h"

#include "cli/display.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CURSOR_UP "\r\033[%zuA"
#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_BELOW "\033[J"

bool screen_can_redraw(FILE *stream)
{
    const char *kind = getenv("TERM");
    return kind != NULL && strcmp(kind, "dumb") != 0 && tcgetpgrp(fileno(stream)) == getpgrp();
}

ScreenSize screen_size(FILE *stream)
{
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return (ScreenSize){size.ws_row ?: 24, size.ws_col ?: 80};
}

static Slice take_line(Slice *lines)
{
    Slice line = {lines->data, 0};
    while (line.data[line.length] != '\n')
        line.length++;
    *lines = (Slice){lines->data + line.length + 1, lines->length - line.length - 1};
    return line;
}

/* A terminal that has been narrowed has wrapped the lines that no longer fit. */
static void return_to_top(const Screen *screen, size_t columns, Buffer *out)
{
    size_t height = 0;
    for (Slice rest = buffer_slice(&screen->shown); rest.length > 0;) {
        size_t width = display_width(take_line(&rest));
        height += 1 + (MAX(width, 1) - 1) / columns;
    }
    if (height > 0)
        buffer_printf(out, CURSOR_UP, height);
}

static void mute(Screen *screen)
{
    int terminal = fileno(screen->stream);
    if (screen->muted || tcgetattr(terminal, &screen->unmuted) != 0)
        return;
    struct termios quiet = screen->unmuted;
    quiet.c_lflag &= ~(tcflag_t)ECHO;
    screen->muted = tcsetattr(terminal, TCSANOW, &quiet) == 0;
}

void screen_draw(Screen *screen, Slice lines)
{
    size_t columns = screen_size(screen->stream).columns;
    Buffer out = {0};
    mute(screen);
    return_to_top(screen, columns, &out);
    screen->shown.length = 0;
    while (lines.length > 0) {
        Slice line = take_line(&lines);
        bool fits = display_width(line) < columns;
        Slice kept = fits ? line : display_cut(line, MAX(columns, 2) - 2);
        const char *mark = fits ? "" : "…";
        buffer_printf(&screen->shown, "%.*s%s\n", SLICE_PRINTF(kept), mark);
        buffer_printf(&out, "%.*s%s" ERASE_REST_OF_LINE "\n", SLICE_PRINTF(kept), mark);
    }
    buffer_append_text(&out, ERASE_BELOW);
    fwrite(out.data, 1, out.length, screen->stream);
    fflush(screen->stream);
    buffer_deinit(&out);
}

void screen_erase(Screen *screen)
{
    if (screen->shown.length > 0)
        screen_draw(screen, (Slice){0});
    screen_leave(screen);
}

void screen_leave(Screen *screen)
{
    if (screen->muted)
        tcsetattr(fileno(screen->stream), TCSANOW, &screen->unmuted);
    screen->muted = false;
    buffer_deinit(&screen->shown);
}
