/* SPDX-License-Identifier: GPL-2.0 */
/* What the SDT targets share: their surroundings, and what the kernel asks of a probe. */
#ifndef FUZZ_SDT_CHECK_H
#define FUZZ_SDT_CHECK_H

#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/tracing_path.h>
#include <internal/lib.h>
#include <linux/string.h>

#include "build-id.h"
#include "probe-event.h"

#ifdef NDEBUG
#error The properties are assertions
#endif

#define PROGRAM		"./program"
#define NOWHERE		"./nowhere"

#define IDENTIFIER	"_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NUMBER		"(0[0-7]*|[1-9][0-9]{0,18})"
#define REGISTER	"%[a-z][a-z0-9]+"
#define INDEXED		"(" REGISTER "\\+)?" REGISTER "\\*(1|2|4|8|16)"
#define SOURCE		"(" REGISTER "|" INDEXED "|\\\\-?" NUMBER "|@\\+-?" NUMBER ")"
#define MEMORY		"([+-]" NUMBER "\\(){1,8}" SOURCE "\\){1,8}"
#define TYPE		"[sux](8|16|32|64)"
#define INTEGER		"(" SOURCE "|" MEMORY "):(" TYPE "|b8@8/16)"
#define STRING		MEMORY ":(string|" TYPE "\\[[1-9][0-9]?\\])"

static regex_t fetch_syntax;

/* Keep the search for a missing marker out of the system's libraries. */
DIR *opendir(const char *path)
{
	int fd = strstarts(path, "/usr/") || !strcmp(path, "/opt") ? -1 :
		 open(path, O_RDONLY | O_DIRECTORY);

	return fd < 0 ? NULL : fdopendir(fd);
}

/* With these paths, perf neither mounts a tracefs nor finds one. */
static void set_up(void)
{
	int err = regcomp(&fetch_syntax, "^(" INTEGER "|" STRING ")$", REG_EXTENDED | REG_NOSUB);

	assert(!err);
	setenv("TRACEFS_PATH", NOWHERE, 1);
	setenv("DEBUGFS_PATH", NOWHERE, 1);
	setenv("SYSFS_PATH", NOWHERE, 1);
	setenv("PATH", ".", 1);
	assert(!strcmp(tracing_path_mount(), NOWHERE "/"));

	set_buildid_dir(NOWHERE);
	page_size = 4096;
	probe_conf.max_probes = 128;
}

/* Not a memfd: perf probe needs a real path. */
static void write_program(const void *bytes, size_t size)
{
	int fd = open(PROGRAM, O_WRONLY | O_CREAT, 0700);

	if (fd < 0 || writen(fd, bytes, size) < 0 || ftruncate(fd, size))
		abort();
	close(fd);
}

static void check_name(const char *name, size_t max)
{
	size_t len = strspn(name, IDENTIFIER);

	assert(len && len <= max && !name[len] && (*name < '0' || *name > '9'));
}

/* @first is an earlier probe of the same event, or @tev itself. */
static void check_probe(const struct probe_trace_event *tev, const struct probe_trace_event *first)
{
	check_name(tev->group, 63);
	check_name(tev->event, 63);
	assert(tev->uprobes && tev->point.address && tev->nargs == first->nargs);

	for (int n = 0; n < tev->nargs; n++) {
		const struct probe_trace_arg *arg = &tev->args[n], *model = &first->args[n];

		check_name(arg->name, 32);
		assert(!regexec(&fetch_syntax, arg->value, 0, NULL, 0));
		assert(!strcmp(arg->name, model->name));
		assert(!strcmp(strchr(arg->value, ':'), strchr(model->value, ':')));
		for (int other = 0; other < n; other++)
			assert(strcmp(arg->name, tev->args[other].name));
	}
}

/* Check and free the result of probe_sdt__find_events(). */
static void check_probes(struct probe_trace_event *tevs, int nr)
{
	for (int i = 0; i < nr; i++) {
		const struct probe_trace_event *first = tevs;

		while (strcmp(first->group, tevs[i].group) || strcmp(first->event, tevs[i].event))
			first++;
		check_probe(&tevs[i], first);
	}
	for (int i = 0; i < nr; i++)
		clear_probe_trace_event(&tevs[i]);
	free(tevs);
}

#endif /* FUZZ_SDT_CHECK_H */
