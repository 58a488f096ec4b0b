/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_MARKS_H
#define __PERF_RECORD_MARKS_H

#include <stdbool.h>
#include <stddef.h>

#include "inject-ring.h"

/* Tells the workload which descriptor takes markers. */
#define PERF_MARK_FD_ENV	"PERF_MARK_FD"

struct evlist;
struct record_marks;
struct record_opts;

struct record_marks *record_marks__new(struct record_opts *opts, struct evlist *evlist);

/* The rest do nothing if @marks is NULL. */
void record_marks__delete(struct record_marks *marks);

int record_marks__export(struct record_marks *marks);
void record_marks__unexport(struct record_marks *marks);

int record_marks__start(struct record_marks *marks, inject_entry_cb write, void *data);
int record_marks__drain(struct record_marks *marks);
int record_marks__end(struct record_marks *marks, bool last_file);

int record_marks__mark(void *marks, const char *text);
bool record_marks__save_formats(struct record_marks *marks);

#endif /* __PERF_RECORD_MARKS_H */
