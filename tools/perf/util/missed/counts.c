// SPDX-License-Identifier: GPL-2.0
/* Reading an event's missed hits from its fdinfo, and describing them to the user. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>

#include "missed.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"

/* There is no row for missed_self, the hits that perf causes and hides on purpose. */
static const struct {
	const char *name;
	const char *why;
	const char *advice[3];
} causes[MISSED_NR_CAUSES] = {
	[MISSED_BPF] = {
		"bpf", "withheld by a BPF program", {
			"A BPF program on the same tracepoint or probe returned 0, or could not run.",
			"'bpftool perf show' lists such programs. To receive the hits regardless, use",
			"the bypass-bpf term, which needs CAP_PERFMON: -e SYSTEM:EVENT/bypass-bpf/",
		},
	},
	[MISSED_RECURSION] = {
		"recursion", "recursion", {
			"Recursion means that the hit came from code that ran while perf was handling",
			"another hit, for this or any other session. Leave out the events that lead",
			"there, or trace this one with ftrace, which can nest.",
		},
	},
	[MISSED_SIZE] = {
		"size", "record too large", {
			"perf takes records of up to 8 KiB. Have the event carry shorter strings or",
			"arrays.",
		},
	},
};

const char *missed_cause__name(enum missed_cause cause)
{
	return causes[cause].name;
}

bool missed_hits__any(const struct missed_hits *missed)
{
	for (int i = 0; i < MISSED_NR_CAUSES; i++) {
		if (missed->hits[i])
			return true;
	}
	return false;
}

void missed_hits__add(struct missed_hits *sum, const struct missed_hits *missed)
{
	for (int i = 0; i < MISSED_NR_CAUSES; i++)
		sum->hits[i] += missed->hits[i];
	sum->filtered |= missed->filtered;
}

/* A filter might have rejected some of the hits that were missed. */
bool evsel__missed_is_bound(const struct evsel *evsel)
{
	return evsel->filter || evsel->missed.filtered;
}

/* A BPF program of perf's own rejects hits of @evsel by returning 0, as it was asked to. */
bool evsel__vetoes_itself(const struct evsel *evsel)
{
	return evsel->has_own_bpf || !list_empty(&evsel->bpf_filters);
}

static int add_fdinfo(int fd, struct missed_hits *missed)
{
	char path[PATH_MAX], line[128], name[32];
	int err = -EOPNOTSUPP;
	FILE *fp;
	u64 hits;

	scnprintf(path, sizeof(path), "%s/self/fdinfo/%d", procfs__mountpoint() ?: "/proc", fd);
	fp = fopen(path, "re");
	if (!fp)
		return -errno;

	while (fgets(line, sizeof(line), fp)) {
		if (sscanf(line, "missed_%31[a-z]: %" SCNu64, name, &hits) != 2)
			continue;

		err = 0;
		for (int i = 0; i < MISSED_NR_CAUSES; i++) {
			if (!strcmp(name, causes[i].name))
				missed->hits[i] += hits;
		}
	}
	fclose(fp);
	return err;
}

/*
 * Read what @evsel has missed since it was opened, on all its CPUs and threads.
 * Fails if it is not an open tracing event, or if the kernel does not tell.
 */
int evsel__read_missed(struct evsel *evsel, struct missed_hits *missed)
{
	struct xyarray *fds = evsel->core.fd;

	*missed = (struct missed_hits) { .filtered = evsel__missed_is_bound(evsel) };

	if (!fds || !perf_event_attr__is_tracing(&evsel->core.attr))
		return -EOPNOTSUPP;

	for (int cpu = 0; cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++) {
			int fd = *(int *)xyarray__entry(fds, cpu, thread);
			int err = fd < 0 ? 0 : add_fdinfo(fd, missed);

			if (!err)
				continue;

			if (err != -EOPNOTSUPP && err != -ENOENT) {
				errno = -err;
				pr_warning("Cannot tell whether %s missed hits: %m\n",
					   evsel__name(evsel));
			}
			return err;
		}
	}

	if (evsel__vetoes_itself(evsel))
		missed->hits[MISSED_BPF] = 0;

	return 0;
}

/* Print a line for each event and cause. Returns 0 if nothing was missed. */
size_t evlist__fprintf_missed(struct evlist *evlist, const char *prefix, FILE *fp)
{
	struct evsel *evsel;
	size_t printed = 0;

	evlist__for_each_entry(evlist, evsel) {
		for (int i = 0; i < MISSED_NR_CAUSES; i++) {
			u64 hits = evsel->missed.hits[i];

			if (!hits)
				continue;

			printed += fprintf(fp, "%s%s missed %s%" PRIu64 " hit%s: %s\n",
					   prefix, evsel__name(evsel),
					   evsel->missed.filtered ? "up to " : "",
					   hits, hits == 1 ? "" : "s", causes[i].why);
		}
	}
	return printed;
}

/* Say what to do, once for each cause that occurred. */
size_t evlist__fprintf_missed_advice(struct evlist *evlist, const char *prefix, FILE *fp)
{
	struct missed_hits all = {};
	struct evsel *evsel;
	size_t printed = 0;

	evlist__for_each_entry(evlist, evsel)
		missed_hits__add(&all, &evsel->missed);

	for (int i = 0; i < MISSED_NR_CAUSES; i++) {
		const char * const *advice = causes[i].advice;

		if (!all.hits[i])
			continue;

		for (size_t line = 0; line < ARRAY_SIZE(causes[i].advice) && advice[line]; line++)
			printed += fprintf(fp, "%s%s\n", prefix, advice[line]);
	}
	return printed;
}
