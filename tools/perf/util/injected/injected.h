/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Injected records, from the ioctl to a report.
 *
 * PERF_EVENT_IOC_INJECT has the kernel write one PERF_RECORD_INJECT into an
 * event's ring buffer, with a timestamp from that buffer's clock. The record is
 * of one of three kinds:
 *
 *   PERF_INJECT_PARAM  a kernel parameter, such as HZ, which the kernel reads
 *   PERF_INJECT_USER   a mark: text that the caller chose
 *   PERF_INJECT_TRACE  a replayed event: a trace event that the caller made up
 *
 * perf has further kinds of its own, for regions: see util/region/region.h.
 *
 * Recording (recorder.h)
 * ---------
 * 'perf record' keeps these records out of the ring buffers that hold samples.
 * It opens dummy events for them, and in each round, before it reads the
 * samples, it copies their records to the output file (ring.c).
 *
 * With --inject it asks the kernel for parameters at the start and at the end
 * of each output file (params.c).
 *
 * With --marks it passes the descriptor of one such event to the workload, which
 * calls the ioctl on it. The workload can also corrupt that ring buffer, so
 * nothing that comes out of it is trusted (marks.c).
 *
 * A program that lacks the descriptor, or runs on a kernel without the ioctl,
 * sends its mark to a socket (include/perf/perf_mark.h, socket.c). A thread
 * makes the same record of it that the kernel would have (inbox.c).
 *
 * 'perf mark' does either for a shell script. With --event it first builds
 * a trace event from its arguments (replay-encode.c).
 *
 * 'perf stat --marks' has only the socket, since it must read the counters
 * before the sender goes on (stat-phases.c).
 *
 * Reading
 * -------
 * The session sorts injected records by time, together with the samples. It
 * checks that the sizes in a record are consistent, and then calls
 * perf_tool::inject, which can therefore rely on them. record.c has that check,
 * and the functions that take a record apart and print it.
 *
 * By default the callback is perf_event__process_inject(), where each mark
 * starts a phase: the part of the profile up to the next mark. Tools look up a
 * sample's phase by its timestamp (phases.c).
 *
 * Only 'perf script' decodes a replayed event. It checks the fields against the
 * event's format, then prints them or calls a handler (replay-decode.c).
 *
 * The kernel's side is described in Documentation/userspace-api/perf_inject.rst.
 */
#ifndef __PERF_INJECTED_H
#define __PERF_INJECTED_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/types.h>
#include <perf/event.h>

#include "util/escape.h"

struct evsel;
struct machine;
struct option;
struct phases;
struct strlist;

/* record.c */

/* These return NULL for a parameter or a kind that this perf does not know. */
const char *inject_param__name(u64 id);
const char *inject_param__unit(u64 id);
const char *inject_kind__name(u16 kind);

bool perf_record_inject__valid(const struct perf_record_inject *rec, size_t id_hdr_size);
bool evsel__valid_inject(const struct evsel *evsel, const struct perf_record_inject *rec);
bool perf_record_inject__param(const struct perf_record_inject *rec, u64 *value);
size_t perf_record_inject__text_len(const struct perf_record_inject *rec);
size_t perf_record_inject__fprintf(const struct perf_record_inject *rec, FILE *fp);

int perf_event__inject(int fd, u16 kind, u64 id, const void *data, u32 size);

/* phases.c */

#define PHASE_NAME_SIZE	ESCAPED_SIZE(PERF_INJECT_MAX_SIZE)

/* The phase in which a recording begins has the empty name. */
static inline const char *phase__label(const char *name)
{
	return name && *name ? name : "[none]";
}

void phase__name(char name[PHASE_NAME_SIZE], const struct perf_record_inject *mark);
int machine__start_phase(struct machine *machine, const struct perf_record_inject *mark, u64 time);
const char *machine__phase(struct machine *machine, u64 time);
u64 machine__phase_duration(struct machine *machine, const char *name, u64 start, u64 end);
void phases__delete(struct phases *phases);

/* For --phase. The filter is a list of names; NULL lets everything through. */
int phase_filter__parse(const struct option *opt, const char *str, int unset);
bool phase_filter__skip(struct strlist *filter, struct machine *machine, u64 time);
int phase_filter__check(struct strlist *filter, struct machine *machine);

#endif /* __PERF_INJECTED_H */
