/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sample runs let a session pass over the samples that its hit cache covers,
 * without parsing, sorting or delivering them.
 *
 * What a sample hits depends on the side-band records before it in time, and
 * those may come later in the file, from another CPU. It does not depend on
 * other samples. So samples need to be ordered only against the side band.
 *
 * A "run" is a stretch of the file with nothing but samples, in the order of
 * their time: typically what one ring buffer held in one round. Only the last
 * sample of a run is queued in the session's ordered_events. The others stay
 * where they are. Before the queue delivers any record, each run is advanced to
 * that record's time, and those of its samples that the cache does not cover
 * are delivered.
 *
 *	CPU 0	s s s s s s s s s s s S		S, MMAP: queued
 *	CPU 1	 s s S MMAP s s s S		s: left in a run
 *
 * So each sample meets the same maps as it would without runs. The queue sees
 * the same newest time in each round, and flushes at the same points. The tool
 * is given the oldest sample first and the newest last, but not those in
 * between in their order.
 */
#ifndef __PERF_SAMPLE_RUNS_H
#define __PERF_SAMPLE_RUNS_H

#include <stddef.h>
#include <linux/types.h>

struct perf_session;
struct sample_runs;
union perf_event;

/*
 * If the session has no hit cache, every sample counts as covered. If the
 * events do not allow runs, the session is left as it is.
 */
void perf_session__begin_sample_runs(struct perf_session *session);

/* Returns the number of samples that were not delivered. */
u64 perf_session__end_sample_runs(struct perf_session *session);

/*
 * For a reader that is at @event, with @size bytes that stay mapped. Returns
 * how many bytes to step over. A whole record follows them, to be processed next.
 */
size_t sample_runs__take(struct sample_runs *runs, union perf_event *event, size_t size,
			 u64 file_offset, const char *file_path);

#endif /* __PERF_SAMPLE_RUNS_H */
