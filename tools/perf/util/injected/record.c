// SPDX-License-Identifier: GPL-2.0
/* One PERF_RECORD_INJECT: checking it, printing it, and asking the kernel for it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/kernel.h>

#include "include/perf/perf_mark.h"
#include "injected.h"
#include "util/escape.h"
#include "util/evsel.h"

static const struct {
	const char *name;
	const char *unit;
} inject_params[PERF_INJECT_PARAM_MAX] = {
	[PERF_INJECT_PARAM_HZ]			= { "hz", "Hz" },
	[PERF_INJECT_PARAM_TICK_NSEC]		= { "tick_nsec", "ns" },
	[PERF_INJECT_PARAM_JIFFIES]		= { "jiffies", "ticks" },
	[PERF_INJECT_PARAM_HRTIMER_RES]		= { "hrtimer_res", "ns" },
	[PERF_INJECT_PARAM_MONOTONIC]		= { "monotonic", "ns" },
	[PERF_INJECT_PARAM_REALTIME]		= { "realtime", "ns" },
	[PERF_INJECT_PARAM_BOOTTIME]		= { "boottime", "ns" },
	[PERF_INJECT_PARAM_TAI]			= { "tai", "ns" },
	[PERF_INJECT_PARAM_ONLINE_CPUS]		= { "online_cpus", "CPUs" },
	[PERF_INJECT_PARAM_MAX_SAMPLE_RATE]	= { "max_sample_rate", "Hz" },
	[PERF_INJECT_PARAM_STEXT]		= { "stext", "address" },
	[PERF_INJECT_PARAM_TICK_PHASE]		= { "tick_phase", "ns" },
};

const char *inject_param__name(u64 id)
{
	return id < ARRAY_SIZE(inject_params) ? inject_params[id].name : NULL;
}

const char *inject_param__unit(u64 id)
{
	return id < ARRAY_SIZE(inject_params) ? inject_params[id].unit : NULL;
}

const char *inject_kind__name(u16 kind)
{
	switch (kind) {
	case PERF_INJECT_PARAM:
		return "param";
	case PERF_INJECT_USER:
		return "user";
	case PERF_INJECT_TRACE:
		return "trace";
	case PERF_MARK_BEGIN:
		return "region-begin";
	case PERF_MARK_END:
		return "region-end";
	case PERF_MARK_GAP:
		return "gap";
	default:
		return NULL;
	}
}

/*
 * Checks that the size of the data agrees with the size in the header, given a
 * sample_id of @id_hdr_size bytes. The functions below take only valid records.
 */
bool perf_record_inject__valid(const struct perf_record_inject *rec, size_t id_hdr_size)
{
	if (rec->header.size < sizeof(*rec) || rec->size > PERF_INJECT_MAX_SIZE)
		return false;

	if (rec->kind == PERF_INJECT_PARAM && rec->size != sizeof(u64))
		return false;

	return rec->header.size == sizeof(*rec) + PERF_ALIGN(rec->size, sizeof(u64)) + id_hdr_size;
}

/* The same check, for a record that has the sample_id of @evsel. */
bool evsel__valid_inject(const struct evsel *evsel, const struct perf_record_inject *rec)
{
	bool has_id = evsel->core.attr.sample_id_all;

	return perf_record_inject__valid(rec, has_id ? evsel__id_hdr_size(evsel) : 0);
}

/* If @rec holds a parameter, stores its value and returns true. @rec->id says which one. */
bool perf_record_inject__param(const struct perf_record_inject *rec, u64 *value)
{
	if (rec->kind != PERF_INJECT_PARAM)
		return false;

	memcpy(value, rec->data, sizeof(*value));
	return true;
}

/* The length of a mark's text, without the final NUL that a C program may have included. */
size_t perf_record_inject__text_len(const struct perf_record_inject *rec)
{
	return rec->size && !rec->data[rec->size - 1] ? rec->size - 1 : rec->size;
}

static size_t param__fprintf(u64 id, u64 value, FILE *fp)
{
	const char *name = inject_param__name(id);

	if (!name)
		return fprintf(fp, ": parameter %" PRIu64 " = %" PRIu64 "\n", id, value);

	if (id == PERF_INJECT_PARAM_STEXT)
		return fprintf(fp, ": %s = %#" PRIx64 "\n", name, value);

	/* Jiffies start far above 0, so this time is long before the boot. */
	if (id == PERF_INJECT_PARAM_TICK_PHASE)
		return fprintf(fp, ": %s = %" PRId64 " ns\n", name, (s64)value);

	return fprintf(fp, ": %s = %" PRIu64 " %s\n", name, value, inject_param__unit(id));
}

size_t perf_record_inject__fprintf(const struct perf_record_inject *rec, FILE *fp)
{
	char text[ESCAPED_SIZE(PERF_INJECT_MAX_SIZE)];
	u64 value, id = rec->id;

	if (perf_record_inject__param(rec, &value))
		return param__fprintf(id, value, fp);

	switch (rec->kind) {
	case PERF_INJECT_USER:
		/* Scripts parse these lines, so their wording must not change. */
		escape_text(text, rec->data, perf_record_inject__text_len(rec));
		if (id)
			return fprintf(fp, ": marker \"%s\", tag %" PRIu64 "\n", text, id);
		return fprintf(fp, ": marker \"%s\"\n", text);
	case PERF_INJECT_TRACE:
		return fprintf(fp, ": trace event %" PRIu64 " (injected), %u bytes\n",
			       id, rec->size);
	case PERF_MARK_BEGIN:
		escape_text(text, rec->data, perf_record_inject__text_len(rec));
		return fprintf(fp, ": begin of region \"%s\"\n", text);
	case PERF_MARK_END:
		return fprintf(fp, ": end of region\n");
	case PERF_MARK_GAP:
		return fprintf(fp, ": samples may be missing until %" PRIu64 " ns\n", id);
	default:
		return fprintf(fp, ": kind %u, id %" PRIu64 ", %u bytes\n",
			       rec->kind, id, rec->size);
	}
}

/* Has the kernel write one record for the event @fd. Returns 0 or -errno. */
int perf_event__inject(int fd, u16 kind, u64 id, const void *data, u32 size)
{
	struct perf_event_inject arg = {
		.kind	= kind,
		.size	= size,
		.id	= id,
		.data	= (uintptr_t)data,
	};

	return ioctl(fd, PERF_EVENT_IOC_INJECT, &arg) ? -errno : 0;
}
