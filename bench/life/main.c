// SPDX-License-Identifier: GPL-2.0
/*
 * How long it takes to open and to close events.
 *
 * Most of that is waiting, which takes real time and a second CPU to show.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "life.h"

static const struct {
	const char	*name;
	void		(*run)(void);
} groups[] = {
	{ "one",	bench_one },
	{ "many",	bench_many },
	{ "reopen",	bench_reopen },
	{ "bpf",	bench_bpf },
	{ "fork",	bench_fork },
	{ "kprobes",	bench_kprobes },
	{ "uprobes",	bench_uprobes },
	{ "ftrace",	bench_ftrace },
};

static const char *column = "perf";

void report(double ns, const char *fmt, ...)
{
	va_list ap;

	printf("R ");
	va_start(ap, fmt);
	vprintf(fmt, ap);
	va_end(ap);
	printf("_ms %s %.3f ms\n", column, ns / 1e6);
}

/* Let the kernel finish what earlier closes began, and turn the scheduler's hooks off. */
void rest(void)
{
	usleep(1500000);
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

double median(double *values, int nr)
{
	qsort(values, nr, sizeof(*values), compare);
	return values[nr / 2];
}

static void run_command(char **argv)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[0]);
}

void bench_command(const char *row, char **argv)
{
	double times[3];

	run_command(argv);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		rest();
		times[i] = TIME(run_command(argv));
	}
	report(median(times, ARRAY_SIZE(times)), "%s", row);
}

static int print_help(void)
{
	fputs("usage: life [-c COLUMN] [GROUP...]\n"
	      "       life [-c COLUMN] -x ROW COMMAND...\n"
	      "       life -l, to list the groups\n", stderr);
	return 2;
}

static int list_groups(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		puts(groups[i].name);
	return 0;
}

static bool is_group(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (!strcmp(name, groups[i].name))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	const char *row = NULL;
	int opt;

	while ((opt = getopt(argc, argv, "+c:lx:")) != -1) {
		if (opt == 'c')
			column = optarg;
		else if (opt == 'l')
			return list_groups();
		else if (opt == 'x')
			row = optarg;
		else
			return print_help();
	}
	argv += optind;
	setlinebuf(stdout);

	if (row) {
		if (!*argv)
			return print_help();
		bench_command(row, argv);
		return 0;
	}

	for (char **name = argv; *name; name++) {
		if (!is_group(*name))
			return print_help();
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (is_selected(groups[i].name, argv))
			groups[i].run();
	}
	return 0;
}
