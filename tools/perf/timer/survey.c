// SPDX-License-Identifier: GPL-2.0
/* Find out what the notes of a recording are to say about the running system. */
#include <time.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "perf-sys.h"
#include "util/cpumap.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "util/timer-params.h"
#include "util/tp_pmu.h"
#include "timer/survey.h"

/* The inode number of the initial pid namespace */
#define INITIAL_PID_NS	0xeffffffc

/* The time of a sample that is taken now. Unlike CLOCK_MONOTONIC, no namespace shifts it. */
s64 timer_survey__now(void)
{
	struct timer_params params;
	struct timespec ts;

	timer_params__read(&params);
	clock_gettime(CLOCK_REALTIME, &ts);
	return (s64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec - params.realtime_offset;
}

/* Does the kernel take what is set in @attr, which is a tracepoint or a software event? */
bool timer_survey__can_open(struct perf_event_attr *attr)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->config = attr->type == PERF_TYPE_TRACEPOINT ? tp_pmu__id("timer", "hrtimer_start") :
							    PERF_COUNT_SW_DUMMY;
	attr->disabled = 1;
	fd = sys_perf_event_open(attr, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1,
				 PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool timer_survey__has_cgroups(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .sample_type = PERF_SAMPLE_CGROUP, .cgroup = 1,
	};

	return timer_survey__can_open(&attr);
}

/* A kernel that cannot bypass BPF programs does not count what they hide either. */
void timer_survey__bpf(struct timer_notes *notes, struct evlist *evlist)
{
	struct evsel *evsel;
	s64 nr = 0;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_query_bpf query = {};

		if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT && !evsel->core.attr.bypass_bpf &&
		    evsel->core.fd && !ioctl(*(int *)xyarray__entry(evsel->core.fd, 0, 0),
					     PERF_EVENT_IOC_QUERY_BPF, &query))
			nr += !!query.prog_cnt;
	}
	notes->bpf_tracepoints = max(notes->bpf_tracepoints, nr);
}

static void survey_cpus(struct timer_notes *notes, struct evlist *evlist)
{
	struct perf_cpu_map *recorded = evlist__core(evlist)->user_requested_cpus;
	struct perf_cpu_map *online = cpu_map__online();
	struct perf_cpu cpu;
	unsigned int i;

	perf_cpu_map__for_each_cpu(cpu, i, online) {
		if (!perf_cpu_map__has(recorded, cpu))
			notes->some_cpus = true;
		else if (cpu.cpu < MAX_NR_CPUS)
			__set_bit(cpu.cpu, notes->cpus);
	}
	perf_cpu_map__put(online);
}

/* Call when @evlist has been enabled. */
void timer_survey__start(struct timer_notes *notes, struct evlist *evlist)
{
	struct stat st;

	notes->start = timer_survey__now();
	notes->ring_bytes = evlist__core(evlist)->mmap_len - page_size;
	notes->pid_namespace = !stat("/proc/self/ns/pid", &st) && st.st_ino != INITIAL_PID_NS;
	timer_survey__bpf(notes, evlist);
	survey_cpus(notes, evlist);
}

/* Call at the end of each output file. */
void timer_survey__finish(struct timer_notes *notes, struct perf_session *session)
{
	struct perf_data *data = session->data;

	timer_survey__bpf(notes, session->evlist);
	notes->directory_bytes = 0;
	for (int i = 0; i < data->dir.nr; i++)
		notes->directory_bytes += perf_data_file__seek(&data->dir.files[i], 0, SEEK_CUR);
}
