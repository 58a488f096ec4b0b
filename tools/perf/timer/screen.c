// SPDX-License-Identifier: GPL-2.0
/* A live screen: pages of text, cut to the size of the terminal, and single keys. */
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/compiler.h>

#include "util/term.h"
#include "timer/alloc.h"
#include "timer/screen.h"
#include "timer/table.h"

#define ESCAPE		0x1b
#define HOME		"\033[H"
#define CLEAR_LINE	"\033[2K"

static volatile sig_atomic_t disturbed;

static void disturb(int sig __maybe_unused)
{
	disturbed = 1;
}

/* A job in the background that touches the terminal's input is stopped. */
static bool is_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* False if the standard output is not a terminal. */
bool timer_screen__open(struct timer_screen *screen)
{
	if (!isatty(STDOUT_FILENO))
		return false;

	screen->has_keys = is_foreground();
	if (screen->has_keys)
		set_term_quiet_input(&screen->saved);
	signal(SIGWINCH, disturb);
	signal(SIGCONT, disturb);
	return true;
}

/* Measures the terminal, and returns where to write the page. */
FILE *timer_screen__begin(struct timer_screen *screen)
{
	struct winsize ws;

	/* $LINES and $COLUMNS do not follow a resize, so they come second. */
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &ws) || !ws.ws_row || !ws.ws_col)
		get_term_dimensions(&ws);
	screen->rows = ws.ws_row;
	screen->columns = ws.ws_col;
	screen->page = timer__checked(open_memstream(&screen->text, &screen->size));
	return screen->page;
}

static void show_line(const struct timer_screen *screen, const char *line)
{
	printf(CLEAR_LINE "%.*s", timer__fit_line(line, screen->columns), line);
}

/* The last line is for @footer. Nothing scrolls. */
void timer_screen__show(struct timer_screen *screen, const char *footer)
{
	const char *line;

	timer__need_memory(!fclose(screen->page));
	line = screen->text;
	fputs(HOME, stdout);
	for (int row = 1; row < screen->rows; row++) {
		show_line(screen, line);
		putchar('\n');
		line = strchrnul(line, '\n');
		line += !!*line;
	}
	show_line(screen, footer);
	fflush(stdout);
	zfree(&screen->text);
}

static int read_byte(void)
{
	unsigned char byte;

	return read(STDIN_FILENO, &byte, 1) == 1 ? byte : TIMER_SCREEN_NONE;
}

/* Does not wait. */
int timer_screen__key(struct timer_screen *screen)
{
	bool readable = screen->has_keys && is_foreground();
	struct termios current;
	int key;

	if (disturbed) {
		disturbed = 0;
		/* While we were stopped, the shell has set its own mode. */
		if (readable)
			set_term_quiet_input(&current);
		return TIMER_SCREEN_REDRAW;
	}

	key = readable ? read_byte() : TIMER_SCREEN_NONE;
	if (key != ESCAPE || read_byte() == TIMER_SCREEN_NONE)
		return key;

	/* The rest of a sequence: any parameters, and a final letter */
	do {
		key = read_byte();
	} while (key >= ' ' && key < '@');
	if (key == 'C' || key == 'D')
		return key == 'C' ? TIMER_SCREEN_RIGHT : TIMER_SCREEN_LEFT;
	return TIMER_SCREEN_REDRAW;
}

/* The last page stays, and what follows goes where its footer was. */
void timer_screen__close(struct timer_screen *screen)
{
	fputs("\r" CLEAR_LINE, stdout);
	if (screen->has_keys && is_foreground())
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->saved);
}
