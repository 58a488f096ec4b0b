/* SPDX-License-Identifier: GPL-2.0 */
/* Finding trace events and their fields. */
#ifndef TP_TRACEFS_H
#define TP_TRACEFS_H

#include "system.h"

#define TP_TRACEFS	"/sys/kernel/tracing"

struct tp_field {
	unsigned int offset;
	unsigned int size;
};

/* What the tests need and do not have, or NULL. */
static inline const char *tp_missing(void)
{
	cpu_set_t set;

	if (geteuid())
		return "needs root";
	if (access(TP_TRACEFS "/events", F_OK))
		return "needs tracefs at " TP_TRACEFS;
	tp_must(sched_getaffinity(0, sizeof(set), &set));
	if (!CPU_ISSET(0, &set) || !CPU_ISSET(1, &set))
		return "needs CPUs 0 and 1";
	return NULL;
}

/* @name is "system/event". The result lasts until the next call. */
static inline char *tp_path(const char *name, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), TP_TRACEFS "/events/%s/%s", name, file);
	return path;
}

static inline bool tp_exists(const char *name)
{
	return !access(tp_path(name, "id"), F_OK);
}

static inline int tp_id(const char *name)
{
	return tp_read_long(tp_path(name, "id"));
}

static inline struct tp_field tp_field(const char *name, const char *field)
{
	char format[8192], scalar[64], array[64], *at;
	struct tp_field f;

	tp_read_file(tp_path(name, "format"), format, sizeof(format));
	snprintf(scalar, sizeof(scalar), " %s;", field);
	snprintf(array, sizeof(array), " %s[", field);
	at = strstr(format, scalar) ?: strstr(format, array);
	if (!at || sscanf(strchr(at, ';'), "; offset:%u; size:%u", &f.offset, &f.size) != 2)
		tp_die("%s has no field %s", name, field);
	return f;
}

/* The value of an integer field, without sign extension. */
static inline __u64 tp_value(const void *raw, struct tp_field f)
{
	union { __u8 b; __u16 w; __u32 l; __u64 q; } v;

	if (f.size > sizeof(v))
		tp_die("a field of %u bytes is not an integer", f.size);
	memcpy(&v, raw + f.offset, f.size);
	return f.size == 1 ? v.b : f.size == 2 ? v.w : f.size == 4 ? v.l : v.q;
}

/* Is the kernel's long, which a page of its trace has in its header, not ours? */
static inline bool tp_is_compat_task(void)
{
	return sizeof(long) == 4 &&
	       strstr(tp_peek_file(TP_TRACEFS "/events/header_page"),
		      "commit;\toffset:8;\tsize:8;");
}

#endif /* TP_TRACEFS_H */
