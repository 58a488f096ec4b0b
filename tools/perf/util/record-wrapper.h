/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_WRAPPER_H
#define __PERF_RECORD_WRAPPER_H

#include "util/synthetic-events.h"

struct evlist;
struct perf_session;

/**
 * struct record_wrapper - callbacks of a command that calls cmd_record()
 * @started: the events are enabled on all CPUs
 * @stopping: they are about to be disabled
 * @finish_output: an output file is complete, but for what this gives to @process
 */
struct record_wrapper {
	void	(*started)(struct evlist *evlist);
	void	(*stopping)(void);
	void	(*finish_output)(struct perf_session *session, perf_event__handler_t process);
};

extern const struct record_wrapper *record_wrapper;

#endif /* __PERF_RECORD_WRAPPER_H */
