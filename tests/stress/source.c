// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints and probes. Those outside the modules all lie on the way of
 * one prctl(), so each worker hits what the others are opening and closing.
 */
#include <sys/auxv.h>

#include "stress.h"

#define PROBED_FUNCTION	"cap_task_prctl"
#define PROBED_FILE	"/proc/self/exe"
#define FIELDS		.seq = "seq", .owner = "owner"

static const struct source sources[] = {
	[ON_MODULE]	   = { .event = "stress/hit", FIELDS, .module = "stress" },
	[ON_VEILED]	   = { .event = "stress/veiled", FIELDS, .module = "stress" },
	[ON_BRIEF]	   = { .event = "stress_brief/hit", FIELDS, .module = "stress_brief" },
	[ON_STATIC]	   = { .event = TP_PRCTL, .seq = "arg2", .owner = "arg3" },
	[ON_SYSCALL]	   = { .event = "syscalls/sys_enter_prctl", .seq = "arg2",
			       .owner = "arg3" },
	[ON_KPROBE]	   = { .probe = "kprobe", FIELDS },
	[ON_KRETPROBE]	   = { .probe = "kprobe", FIELDS },
	[ON_UPROBE]	   = { .probe = "uprobe", FIELDS },
	[ON_KPROBE_PMU]	   = { .pmu = "kprobe" },
	[ON_UPROBE_PMU]	   = { .pmu = "uprobe" },
	[ON_URETPROBE_PMU] = { .pmu = "uprobe", .attr.config = 1 },
};

static void probed(unsigned long seq, unsigned long owner)
{
	tp_prctl(seq, owner, 0, 0);
}

/* Calls go through this, so that the compiler can neither inline nor clone. */
void (*call_probed)(unsigned long seq, unsigned long owner) = probed;

/* The program is static, and its text is mapped as it lies in the file. */
static unsigned long probed_offset(void)
{
	return (unsigned long)probed - (getauxval(AT_PHDR) & -(unsigned long)getpagesize());
}

static void tell_tracefs(const struct source *source, const char *line)
{
	char path[64];

	snprintf(path, sizeof(path), TP_TRACEFS "/%s_events", source->probe);
	errno = -tp_write_file(path, line);
	if (errno)
		tp_die("'%s' to %s: %m", line, path);
}

static void define_probe(struct source *source)
{
	char line[160];

	snprintf(source->event, sizeof(source->event), "stress_probes/of_%d", getpid());
	/* A kretprobe has an instance for more tasks than there are, and misses none. */
	if (source->deed == ON_UPROBE)
		snprintf(line, sizeof(line), "p:%s " PROBED_FILE ":%#lx seq=%%di owner=%%si",
			 source->event, probed_offset());
	else
		snprintf(line, sizeof(line), "%s:%s " PROBED_FUNCTION " seq=$arg2 owner=$arg3",
			 source->deed == ON_KRETPROBE ? "r64" : "p", source->event);
	tell_tracefs(source, line);
}

static void describe_pmu_probe(struct source *source)
{
	bool user = source->deed != ON_KPROBE_PMU;
	char path[64];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", source->pmu);
	source->attr.size = sizeof(source->attr);
	source->attr.type = tp_read_long(path);
	source->attr.config1 = (unsigned long)(user ? PROBED_FILE : PROBED_FUNCTION);
	source->attr.probe_offset = user ? probed_offset() : 0;
}

void source_get(struct source *source, enum deed which)
{
	char path[64];

	*source = sources[which];
	source->deed = which;
	if (source->pmu) {
		describe_pmu_probe(source);
		return;
	}

	if (source->probe)
		define_probe(source);
	source->attr = tp_counter(tp_id(source->event));
	source->seq_field = tp_field(source->event, source->seq);
	source->owner_field = tp_field(source->event, source->owner);
	if (source->module) {
		snprintf(path, sizeof(path), "/sys/kernel/debug/%s", source->module);
		source->control = tp_must(open(path, O_RDONLY));
	}
}

/* Once its events are closed, a probe must go at the first attempt. */
void source_put(struct source *source)
{
	char line[64];

	if (source->module)
		close(source->control);
	if (source->probe) {
		snprintf(line, sizeof(line), "-:%s", source->event);
		tell_tracefs(source, line);
	}
}

void source_burst(const struct source *source, struct request request)
{
	if (!source->module) {
		for (unsigned int i = 0; i < request.hits; i++)
			call_probed(request.seq + i, request.owner);
		return;
	}

	request.event = source->deed == ON_VEILED ? EVENT_VEILED : EVENT_HIT;
	/* From 1 us to 2 ms, since a hit is far slower on some kernels than on others. */
	if (one_in(2))
		request.interrupt_ns = 1000 + below(1000 << below(12));
	did(SAW_INTERRUPT, tp_must(ioctl(source->control, STRESS_FIRE, &request)));
}
