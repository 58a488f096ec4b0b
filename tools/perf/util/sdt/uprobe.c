// SPDX-License-Identifier: GPL-2.0
/*
 * Uprobe events that belong to one run of perf.
 *
 * uprobe_events is global, and a definition outlives its creator. So each run
 * takes a token, puts it in all its names, and holds a lock on the byte of
 * uprobe_events that the token numbers. That file is the same in every container,
 * and the lock ends with its holder. The definitions are removed by
 *
 *  - perf, when it exits;
 *  - else a helper process, as soon as perf is dead;
 *  - else the next run, which finds definitions whose token is not locked.
 *
 * Until then they are inert: breakpoints and semaphores go with the perf events.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "hashmap.h"
#include "internal.h"
#include "probe-file.h"
#include "strbuf.h"
#include "tp_pmu.h"

#define GROUP_PREFIX	"perf_sdt_"
#define FD_PREFIX	"/proc/self/fd/"
#define TOKEN_MASK	0x3fffffff

/* The kernel's limit for a line of uprobe_events */
#define MAX_DEFINITION	4094

static struct {
	pid_t			owner;
	int			fd;
	int			helper;
	unsigned int		token;
	char			group[SDT_EVENT_NAME_SIZE];
	int			nr_uprobes;
	struct sdt_uprobe	*uprobes;
	struct hashmap		by_event;
	char			*kernel_format;
	bool			have_symbols;
} run;

static int lock_token(unsigned int token, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = token, .l_len = 1 };

	return fcntl(run.fd, F_OFD_SETLK, &lock) ? -errno : 0;
}

static int remove_event(unsigned int token, const char *event)
{
	char line[3 * SDT_EVENT_NAME_SIZE];
	int len = scnprintf(line, sizeof(line), "-:" GROUP_PREFIX "%08x/%s", token, event);

	return write(run.fd, line, len) < 0 ? -errno : 0;
}

/* Remove the events of dead runs if @stale, and else this run's. Returns whether any is busy. */
static bool remove_listed(bool stale)
{
	struct strbuf list = STRBUF_INIT;
	bool busy = false;
	char *line, *rest;

	if (lseek(run.fd, 0, SEEK_SET) || strbuf_read(&list, run.fd, /*hint=*/0) < 0)
		return false;

	for (rest = list.buf; (line = strsep(&rest, "\n"));) {
		char event[SDT_EVENT_NAME_SIZE];
		unsigned int token;
		int fd;

		if (sscanf(line, "p:" GROUP_PREFIX "%8x/%63s " FD_PREFIX "%d",
			   &token, event, &fd) != 3)
			continue;
		if (stale ? lock_token(token, F_WRLCK) : token != run.token)
			continue;

		busy |= remove_event(token, event) == -EBUSY;
		if (stale)
			lock_token(token, F_UNLCK);
	}
	strbuf_release(&list);
	return busy;
}

/* Returns whether an event is still open somewhere. */
static bool remove_own(void)
{
	int err = remove_event(run.token, "");

	/* Older kernels cannot remove a whole group. */
	return err && (err == -EBUSY || remove_listed(/*stale=*/false));
}

static void clean_up_after_perf(int sock)
{
	unsigned int wait_us = USEC_PER_MSEC;
	char none;

	readn(sock, &none, 1);

	/* A dying perf may close the socket before its events. */
	while (remove_own()) {
		usleep(wait_us);
		if (wait_us < USEC_PER_SEC / 4)
			wait_us *= 2;
	}
}

/* Call this once the perf events are closed. */
void sdt_uprobes__remove(void)
{
	/* A workload that fails to exec runs the exit handlers too. */
	if (run.owner != getpid())
		return;

	if (remove_own())
		pr_debug("SDT: %s is busy, and is left to the helper\n", run.group);
	close(run.helper);
	close(run.fd);

	while (run.uprobes) {
		struct sdt_uprobe *uprobe = run.uprobes;

		run.uprobes = uprobe->next;
		free(uprobe->event);
		free(uprobe->system);
		free(uprobe->format);
		free(uprobe);
	}
	hashmap__clear(&run.by_event);
	zfree(&run.kernel_format);
	run.owner = 0;
}

static size_t name_hash(long name, void *ctx __maybe_unused)
{
	return str_hash((const char *)name);
}

static bool name_equal(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static int begin_run(void)
{
	struct timespec now;
	int err;

	run.fd = probe_file__open(PF_FL_UPROBE | PF_FL_RW);
	if (run.fd == -EPERM)
		pr_err("A kernel in lockdown does not allow uprobes, which SDT markers need.\n");
	if (run.fd == -EACCES)
		pr_err("Without that, perf stat can count a marker that has no filter and no group. It needs\n"
		       "CAP_SYS_ADMIN for the uprobe PMU. CAP_PERFMON is enough only on older kernels.\n");
	if (run.fd < 0)
		return run.fd;
	fcntl(run.fd, F_SETFD, FD_CLOEXEC);

	remove_listed(/*stale=*/true);

	/* If the kernel has no file locks, no run can sweep away another's events. */
	clock_gettime(CLOCK_REALTIME, &now);
	run.token = now.tv_nsec ^ ((unsigned int)getpid() << 8);
	for (int tries = 0; tries < 100; tries++) {
		run.token = (run.token + 1) & TOKEN_MASK;
		if (lock_token(run.token, F_WRLCK) != -EAGAIN)
			break;
	}
	scnprintf(run.group, sizeof(run.group), GROUP_PREFIX "%08x", run.token);

	err = sdt_daemon__start("sdt-cleanup", clean_up_after_perf, run.fd);
	if (err < 0) {
		pr_err("Cannot start the process that removes SDT probes: %s\n", strerror(-err));
		close(run.fd);
		return err;
	}

	hashmap__init(&run.by_event, name_hash, name_equal, NULL);
	run.helper = err;
	run.owner = getpid();
	atexit(sdt_uprobes__remove);
	return 0;
}

static int define_probe(const struct sdt_uprobe *uprobe, const struct sdt_marker *marker,
			const struct sdt_probe *probe, const char *filter, bool counting)
{
	const struct sdt_file *file = probe->site->file;
	struct strbuf line = STRBUF_INIT;
	char path[32];
	int err;

	/* This is the very file that was checked, whatever its name is or has become. */
	scnprintf(path, sizeof(path), FD_PREFIX "%d", file->fd);
	err = sdt_site__define(probe->site, uprobe->group, uprobe->event, path, &line) ?:
	      sdt_marker__add_fields(marker, probe, counting, &line);
	if (!err && filter) {
		char *adapted = sdt_marker__filter_for(marker, probe, filter, &line);

		err = adapted ? 0 : -ENOMEM;
		free(adapted);
	}
	if (!err && line.len >= MAX_DEFINITION)
		err = -E2BIG;
	if (!err) {
		pr_debug("SDT: %s: %s\n", file->name, line.buf);
		if (write(run.fd, line.buf, line.len) < 0)
			err = -errno;
	}
	strbuf_release(&line);

	if (err)
		pr_err("Cannot probe %%%s:%s in %s: %s\n", marker->provider, marker->name,
		       file->name, strerror(-err));
	if (err == -E2BIG)
		pr_err("Ask for fewer or shorter fields. Together they have at most %d bytes.\n",
		       SDT_MAX_BYTES);
	if (err == -EINVAL)
		pr_err("Another uprobe may be at that place with a different semaphore.\n"
		       "If not, %s/error_log has the reason.\n", tracing_path_mount());
	return err;
}

/*
 * All uprobe events begin with the same fields, so only the first one's format is
 * read from the kernel.
 */
static int make_format(struct sdt_uprobe *uprobe, const struct sdt_marker *marker,
		       const struct sdt_probe *model, bool counting)
{
	uprobe->id = tp_pmu__id(uprobe->group, uprobe->event);
	if (uprobe->id < 0)
		return uprobe->id;

	if (!run.kernel_format) {
		char path[PATH_MAX];
		size_t size;
		int err;

		scnprintf(path, sizeof(path), "%s/events/%s/%s/format", tracing_path_mount(),
			  uprobe->group, uprobe->event);
		err = filename__read_str(path, &run.kernel_format, &size);
		if (err)
			return err;
	}

	uprobe->format = sdt_marker__format(marker, model, counting, uprobe->id, run.kernel_format);
	return uprobe->format ? 0 : -EINVAL;
}

bool sdt_marker__same_fields(const struct sdt_marker *marker, const struct sdt_probe *a,
			     const struct sdt_probe *b)
{
	for (int n = 0; n < marker->nr_args; n++) {
		const struct sdt_arg *x = &a->args[n], *y = &b->args[n];

		if (!x->problem != !y->problem)
			return false;
		if (!x->problem && (strcmp(x->type, y->type) || x->count != y->count ||
				    strcmp(x->length_type, y->length_type)))
			return false;
	}
	return true;
}

/* Create an event for the marker's probes that have the fields of @model. Returns an ERR_PTR(). */
const struct sdt_uprobe *sdt_uprobe__create(const struct sdt_marker *marker,
					    const struct sdt_probe *model, const char *filter,
					    bool counting)
{
	char event[SDT_EVENT_NAME_SIZE];
	struct sdt_uprobe *uprobe;
	int err = run.owner ? 0 : begin_run();

	if (err)
		return ERR_PTR(err);

	uprobe = zalloc(sizeof(*uprobe));
	if (!uprobe)
		return ERR_PTR(-ENOMEM);
	uprobe->next = run.uprobes;
	run.uprobes = uprobe;

	/* perf probe refuses an event name that is in use in any group. */
	scnprintf(event, sizeof(event), "%.40s_%08x_%d", marker->event, run.token,
		  run.nr_uprobes++);
	uprobe->group = run.group;
	uprobe->event = strdup(event);
	uprobe->system = strdup(marker->group);
	if (!uprobe->event || !uprobe->system)
		return ERR_PTR(-ENOMEM);

	for (int i = 0; !err && i < marker->nr_probes; i++) {
		if (sdt_marker__same_fields(marker, model, &marker->probes[i]))
			err = define_probe(uprobe, marker, &marker->probes[i], filter, counting);
	}
	if (err)
		return ERR_PTR(err);

	for (int n = 0; n < marker->nr_args; n++)
		run.have_symbols |= model->args[n].is_symbol;

	err = make_format(uprobe, marker, model, counting) ?:
	      hashmap__add(&run.by_event, uprobe->event, uprobe);
	if (err) {
		pr_err("Cannot read %s/events/%s/%s: %s\n", tracing_path_mount(), uprobe->group,
		       uprobe->event, strerror(-err));
		return ERR_PTR(err);
	}
	return uprobe;
}

const struct sdt_uprobe *sdt_uprobes__first(void)
{
	return run.uprobes;
}

/* The event that has these names in tracefs, or NULL if it is not one of this run's. */
const struct sdt_uprobe *sdt_uprobes__find(const char *group, const char *event)
{
	struct sdt_uprobe *uprobe;

	return run.owner && !strcmp(group, run.group) &&
	       hashmap__find(&run.by_event, event, &uprobe) ? uprobe : NULL;
}

/* Is any field shown as a symbol? That needs the target's mappings, even those of data. */
bool sdt_uprobes__have_symbols(void)
{
	return run.have_symbols;
}
