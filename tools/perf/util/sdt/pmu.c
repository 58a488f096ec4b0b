// SPDX-License-Identifier: GPL-2.0
/* Count a site through the uprobe PMU, which needs no tracefs but fetches no arguments. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "../../perf-sys.h"
#include "evsel.h"
#include "internal.h"
#include "pmu.h"
#include "pmus.h"
#include "probe-file.h"

#define SEMAPHORE_SHIFT	32

/* The kernel reads @path each time that an event is opened, so the file stays open. */
struct held_file {
	struct list_head	node;
	dev_t			dev;
	ino_t			ino;
	char			path[32];
};

static LIST_HEAD(held_files);

/* The kernel checks the capability before it finds that the path is missing. */
static bool may_use_pmu(void)
{
	const struct perf_pmu *pmu = perf_pmus__find("uprobe");
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = 1 };

	if (!pmu)
		return false;

	attr.type = pmu->type;
	return sys_perf_event_open(&attr, 0, -1, -1, 0) < 0 && errno == EINVAL;
}

/* Is tracefs closed to this user, other than by lockdown, while the PMU is open? */
bool sdt_pmu__is_only_way(void)
{
	static int known;

	if (!known) {
		int fd = open_trace_file("uprobe_events", /*readwrite=*/true);

		known = fd < 0 && fd != -EPERM && may_use_pmu() ? 1 : -1;
		if (fd >= 0)
			close(fd);
	}
	return known > 0;
}

static const char *hold(const struct sdt_file *file)
{
	struct held_file *held;
	int fd;

	list_for_each_entry(held, &held_files, node) {
		if (held->dev == file->dev && held->ino == file->ino)
			return held->path;
	}

	held = zalloc(sizeof(*held));
	fd = held ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (fd < 0) {
		free(held);
		return NULL;
	}

	held->dev = file->dev;
	held->ino = file->ino;
	scnprintf(held->path, sizeof(held->path), "/proc/self/fd/%d", fd);
	list_add(&held->node, &held_files);
	return held->path;
}

int sdt_pmu__configure(struct evsel *evsel, const struct sdt_site *site)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	const char *path = hold(site->file);

	if (!path || site->semaphore > UINT32_MAX) {
		pr_err("Cannot count %%%s:%s in %s through the uprobe PMU.\n", site->provider,
		       site->name, site->file->name);
		return -EINVAL;
	}

	evsel->pmu = perf_pmus__find("uprobe");
	attr->type = evsel->pmu->type;
	attr->config = site->semaphore << SEMAPHORE_SHIFT;
	attr->uprobe_path = (unsigned long)path;
	attr->probe_offset = site->offset;
	return 0;
}
