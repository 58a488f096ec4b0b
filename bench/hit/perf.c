// SPDX-License-Identifier: GPL-2.0
/* perf events as listeners. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../common/ebpf.h"
#include "hit.h"

#define RING_SIZE	(8 << 20)

struct listener {
	int				fd;
	bool				hears;	/* the operation is meant to reach it */
	struct tp_ring			ring;
};

static struct listener *listeners;
static int nr_listeners;

/* The BPF programs of a row count their runs here. */
static __u64 *runs;
static int runs_fd;

static void add_ring(const struct row *row, struct listener *l)
{
	if (row->one_ring && l != listeners) {
		if (ioctl(l->fd, PERF_EVENT_IOC_SET_OUTPUT, listeners->fd))
			err(1, "%s: cannot share a ring", row->name);
		return;
	}

	l->ring = tp_map(l->fd, RING_SIZE / getpagesize(), false);
}

static void add_program(const struct row *row, struct listener *l)
{
	if (!runs)
		runs_fd = counter_create(&runs);
	counter_attach(runs_fd, l->fd,
		       row->op->kprobe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT,
		       row->passes);
	l->hears = false;
}

static struct listener *add_listener(const struct row *row, const char *event, enum target target)
{
	static const struct perf_event_attr counter;
	struct perf_event_attr attr = row->attr ? *row->attr : counter;
	struct listener *l = &listeners[nr_listeners++];
	bool asleep = target == ON_SLEEPER || target == ON_SLEEPER_CPU;
	int cpu = target == ON_SELF || target == ON_SLEEPER ? -1 : 0;
	pid_t pid = target == ON_CPU ? -1 : asleep ? sleeper : 0;

	if (row->op->kprobe)
		set_kprobe(&attr, event);
	else
		set_tracepoint(&attr, event);
	l->fd = tp_open(attr, pid, cpu, -1);
	l->hears = !asleep && !strcmp(event, row->op->event);

	if (attr.sample_period)
		add_ring(row, l);
	if (row->filter && ioctl(l->fd, PERF_EVENT_IOC_SET_FILTER, row->filter))
		err(1, "%s: cannot set the filter", row->name);
	if (attr.disabled && ioctl(l->fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "%s: cannot enable an event", row->name);
	return l;
}

static void perf_attach(const struct row *row)
{
	listeners = calloc(row->perf * ARRAY_SIZE(row->events) + 1, sizeof(*listeners));
	if (!listeners)
		err(1, "calloc");

	for (int i = 0; i < row->perf; i++) {
		struct listener *l;

		l = add_listener(row, row->events[0] ?: row->op->event, row->target);
		if (row->perf_bpf)
			add_program(row, l);
		for (size_t e = 1; e < ARRAY_SIZE(row->events) && row->events[e]; e++)
			add_listener(row, row->events[e], row->target);
	}
	if (row->bystander)
		add_listener(row, row->op->event, ON_SLEEPER_CPU);
}

static void perf_reset(const struct row *row)
{
	for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
		if (ioctl(l->fd, PERF_EVENT_IOC_RESET, 0))
			err(1, "%s: cannot reset an event", row->name);
		if (l->ring.page)
			tp_skip_all(&l->ring);
	}
	if (row->perf_bpf)
		*runs = 0;
}

static void perf_check(const struct row *row, __u64 hits)
{
	for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
		expect(row, "hits counted", tp_count(l->fd), l->hears ? hits : 0);
		if (l->ring.page)
			expect(row, "samples", tp_samples(&l->ring), l->hears ? hits : 0);
	}
	if (row->perf_bpf)
		expect(row, "runs of the BPF program", *runs, hits * row->perf);
}

static void perf_detach(const struct row *row)
{
	for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
		if (l->ring.page)
			tp_unmap(&l->ring);
		close(l->fd);
	}
	free(listeners);
	nr_listeners = 0;
}

const struct consumer perf_consumer = {
	.attach	= perf_attach,
	.reset	= perf_reset,
	.check	= perf_check,
	.detach	= perf_detach,
};
