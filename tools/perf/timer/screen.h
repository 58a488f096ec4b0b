/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_SCREEN_H
#define __PERF_TIMER_SCREEN_H

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

/* Besides characters, timer_screen__key() returns these. */
enum {
	TIMER_SCREEN_NONE = -1,
	/* The terminal has a new size, or was used by others. */
	TIMER_SCREEN_REDRAW = 256,
	TIMER_SCREEN_LEFT,
	TIMER_SCREEN_RIGHT,
};

/* A terminal that shows one page of text at a time */
struct timer_screen {
	int		rows, columns;
	/* Keys are read from the standard input, which the caller should poll. */
	bool		has_keys;

	struct termios	saved;
	FILE		*page;
	char		*text;
	size_t		size;
};

bool timer_screen__open(struct timer_screen *screen);
FILE *timer_screen__begin(struct timer_screen *screen);
void timer_screen__show(struct timer_screen *screen, const char *footer);
int timer_screen__key(struct timer_screen *screen);
void timer_screen__close(struct timer_screen *screen);

#endif /* __PERF_TIMER_SCREEN_H */
