/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The filters of tracepoints, which the kernel parses and runs.
 *
 * For one that it refuses, the ioctl gives only an errno. explain.c finds the
 * reason in tracefs's error_log, and prints it. Where the kernel leaves none,
 * fields.c looks for the common mistakes, by the event's format. It also warns
 * of one that the kernel accepts.
 *
 * replace.c changes the filter of an event that is running.
 */
#ifndef __PERF_TP_FILTER_H
#define __PERF_TP_FILTER_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/compiler.h>

struct evlist;
struct evsel;

/**
 * struct tp_filter_error - why a filter was refused
 * @why: one line, or "" if that is not known
 * @pos: the offset in the filter of what is wrong
 */
struct tp_filter_error {
	char	why[128];
	size_t	pos;
};

/* explain.c */

bool tp_filter__kernel_has(const char *cap);
struct tp_filter_error evsel__explain_filter(struct evsel *evsel, const char *filter);

/* fields.c */

#ifdef HAVE_LIBTRACEEVENT
bool evsel__has_filter_field(struct evsel *evsel, const char *word);
void evsel__guess_filter_error(struct evsel *evsel, const char *filter,
			       struct tp_filter_error *error);
void evsel__fprintf_filter_fields(struct evsel *evsel, FILE *fp);
void evsel__warn_filter_pointers(struct evsel *evsel, const char *filter);
#else
static inline void evsel__guess_filter_error(struct evsel *evsel __maybe_unused,
					     const char *filter __maybe_unused,
					     struct tp_filter_error *error __maybe_unused) { }
static inline void evsel__fprintf_filter_fields(struct evsel *evsel __maybe_unused,
						FILE *fp __maybe_unused) { }
static inline void evsel__warn_filter_pointers(struct evsel *evsel __maybe_unused,
					       const char *filter __maybe_unused) { }
#endif

/* replace.c */

int evlist__replace_filter(struct evlist *evlist, char *arg, struct tp_filter_error *error);

#endif /* __PERF_TP_FILTER_H */
