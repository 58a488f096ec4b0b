/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_WRAPPER_H
#define __PERF_RECORD_WRAPPER_H

#include "util/synthetic-events.h"

struct evlist;
struct option;
struct perf_session;
struct record_opts;

/**
 * struct record_wrapper - callbacks of a command that calls cmd_record()
 * @started: the events are enabled on all CPUs
 * @stopping: they are about to be disabled
 * @finish_output: an output file is complete, but for what this gives to @process
 * @options: gives the options to parse, which end with OPT_PARENT(record_options)
 * @usage: for those options
 * @parsed: they have been parsed
 * @resolved: the list of events is final, but they are not configured yet
 * @start_output: an output file describes its events, and has no sample yet
 * @needs_gaps: with --marks, say in the output where --control disabled the events
 * @live_ms: if not 0, the output is read while it is written. End a round at least
 *	this often, and with @needs_gaps say at once if a ring buffer was full.
 *
 * A command sets either all or none of those from @options to @start_output.
 */
struct record_wrapper {
	void	(*started)(struct evlist *evlist);
	void	(*stopping)(void);
	void	(*finish_output)(struct perf_session *session, perf_event__handler_t process);

	const struct option	*(*options)(struct evlist *evlist);
	const char * const	*usage;
	int			(*parsed)(struct evlist *evlist, struct record_opts *opts);
	int			(*resolved)(struct evlist *evlist);
	int			(*start_output)(struct perf_session *session,
						perf_event__handler_t process);
	bool			needs_gaps;
	int			live_ms;
};

extern const struct record_wrapper *record_wrapper;

#endif /* __PERF_RECORD_WRAPPER_H */
