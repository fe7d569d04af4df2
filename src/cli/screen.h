/* The last lines of a terminal, drawn over again and again. While they show, typing is not echoed,
 * since that would move the cursor. Start from `(Screen){.stream = ...}`. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>
#include <termios.h>

#define REDRAW_INTERVAL_MS 100

typedef struct ScreenSize {
    size_t lines, columns;
} ScreenSize;

typedef struct Screen {
    FILE *stream;
    Buffer shown; /* Whole lines, each cut to the terminal's width. */
    bool muted;
    struct termios unmuted;
} Screen;

/* Whether the stream is a terminal that can move its cursor, and this program is in front. */
bool screen_can_redraw(FILE *stream);
ScreenSize screen_size(FILE *stream);
/* Replaces what it shows by these whole lines, which are fewer than the terminal has and hold no
 * control characters. */
void screen_draw(Screen *screen, Slice lines);
/* Both make way for other output. The screen can be drawn again afterwards. */
void screen_erase(Screen *screen);
void screen_leave(Screen *screen);
