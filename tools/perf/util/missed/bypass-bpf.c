// SPDX-License-Identifier: GPL-2.0
/* The bypass-bpf event term: which events take it, and why the kernel refused it. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <linux/kernel.h>

#include "missed.h"
#include "perf-sys.h"
#include "util/cloexec.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/pmu.h"
#include "util/pmus.h"

/* Is it a tracepoint, a kprobe or a uprobe? */
bool perf_event_attr__is_tracing(const struct perf_event_attr *attr)
{
	struct perf_pmu *pmu;

	if (attr->type < PERF_TYPE_MAX)
		return attr->type == PERF_TYPE_TRACEPOINT;

	pmu = perf_pmus__find_by_type(attr->type);
	return pmu && (!strcmp(pmu->name, "kprobe") || !strcmp(pmu->name, "uprobe"));
}

/* Open a minimal event of the same type and config, and return 0 or the error. */
static int try_open(const struct perf_event_attr *like, bool bypass_bpf)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= like->type,
		.config		= like->config,
		.config1	= like->config1,
		.config2	= like->config2,
		.disabled	= 1,
		.exclude_kernel	= 1,
		.bypass_bpf	= bypass_bpf,
	};
	int fd = sys_perf_event_open(&attr, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1,
				     perf_event_open_cloexec_flag());

	if (fd < 0)
		return errno;

	close(fd);
	return 0;
}

/*
 * If bypass-bpf is why opening @evsel failed with @err, say so in @msg and
 * return its length. Otherwise return 0.
 */
int evsel__bypass_bpf_strerror(struct evsel *evsel, int err, char *msg, size_t size)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (!attr->bypass_bpf || (err != EINVAL && err != EPERM))
		return 0;

	if (try_open(attr, true) != err || try_open(attr, false) == err)
		return 0;

	if (err == EINVAL) {
		return scnprintf(msg, size,
				 "%s: this kernel does not support 'bypass-bpf'.\n"
				 "Remove the term, or update the kernel.",
				 evsel__name(evsel));
	}

	return scnprintf(msg, size,
			 "%s: no permission to use 'bypass-bpf'.\n"
			 "It needs CAP_PERFMON, or kernel.perf_event_paranoid = -1 (it is %d).",
			 evsel__name(evsel), perf_event_paranoid());
}
