/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the recorder knows and no event tells. It is written at the end of each
 * output file, as strings in PERF_EVENT_UPDATE__NOTES:
 *
 *   "MEMBER NUMBER"   a member of struct timer_notes
 *   "cpu NUMBER"      a CPU that was recorded, if not all were
 *   "command TID"     a task of the command that the recorder started
 *   "f STEP NAME"     a kernel function, STEP bytes (in hex) after the one before
 */
#ifndef __PERF_TIMER_NOTES_H
#define __PERF_TIMER_NOTES_H

#include <linux/bitmap.h>
#include "perf.h"
#include "util/synthetic-events.h"
#include "timer/names.h"

/* Each number is stored under the name of its member. 0 means that the file does not say. */
struct timer_notes {
	/* All CPUs were being recorded from @start to @end, in CLOCK_MONOTONIC. */
	s64	start, end;
	/* How many output files came before this one */
	s64	earlier_files;
	/* Timers that ended up to this time are in the previous file, of the previous spike. */
	s64	report_from;
	/* The size of all data.N of a directory */
	s64	directory_bytes;
	/* The size of each ring */
	s64	ring_bytes;
	/* How many of the tracepoints had a BPF program that could hide their hits */
	s64	bpf_tracepoints;
	/* 1 if the recorder was not in the initial pid namespace */
	s64	pid_namespace;

	/* Only these CPUs were recorded. */
	bool	some_cpus;
	DECLARE_BITMAP(cpus, MAX_NR_CPUS);
};

static inline bool timer_notes__has_cpu(const struct timer_notes *notes, u64 cpu)
{
	return !notes->some_cpus || (cpu < MAX_NR_CPUS && test_bit(cpu, notes->cpus));
}

void timer_notes__write(const struct timer_notes *notes, struct timer_names *names,
			const struct perf_tool *tool, perf_event__handler_t process);
void timer_notes__parse(struct timer_notes *notes, struct timer_names *names,
			const char *text, size_t size);

#endif /* __PERF_TIMER_NOTES_H */
