/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_SOURCE_H
#define __PERF_TIMER_SOURCE_H

#include "util/data.h"
#include "util/tool.h"
#include "timer/prescan.h"

/* A recording that is being read. The caller sets the first three members. */
struct timer_source {
	struct timer_prescan	scan;
	struct timer_loss	*loss;
	/* What to add to the message that there is no such file */
	const char		*hint;

	struct perf_session	*session;
	struct perf_data	data;
	const char		*name;
	int			spool;
	u64			released;
	/* The time of the latest sample, and what that was when the last round ended */
	s64			latest, round;
	/* perf's handler of compressed records */
	event_op4		decompress;
	/* Sample IDs have been told their CPUs. */
	bool			indexed;
};

int timer_source__open(struct timer_source *in, const char *path, bool force);
int timer_source__start(struct timer_source *in, struct perf_tool *tool);
int timer_source__process(struct timer_source *in);
void timer_source__release(struct timer_source *in, u64 offset);
void timer_source__close(struct timer_source *in);

#endif /* __PERF_TIMER_SOURCE_H */
