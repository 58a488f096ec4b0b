// SPDX-License-Identifier: GPL-2.0
/*
 * A timeline in the Trace Event Format, which Perfetto and chrome://tracing
 * read. Each CPU is a thread of one process. An arrow needs a slice at both of
 * its ends, so arming is a slice of no length.
 */
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/view.h"

struct perfetto {
	struct timer_view	view;
	struct timer_table	table;
	u64			nr_flows;
	DECLARE_BITMAP(named, MAX_NR_CPUS);
};

static struct perfetto *to_perfetto(struct timer_view *view)
{
	return container_of(view, struct perfetto, view);
}

static void print_us(FILE *fp, const char *key, s64 ns)
{
	fprintf(fp, ", \"%s\": %" PRId64 ".%03d", key, (s64)(ns / NSEC_PER_USEC),
		(int)(ns % NSEC_PER_USEC));
}

/* Leaves the event's object open. Thread 0 would be taken for the idle task. */
static void begin_event(struct perfetto *pf, char phase, const char *category, const char *name,
			int cpu, s64 time)
{
	FILE *fp = pf->table.fp;

	if (!test_bit(cpu, pf->named)) {
		__set_bit(cpu, pf->named);
		fprintf(fp, ",\n{\"ph\": \"M\", \"name\": \"thread_name\", \"pid\": 1, \"tid\": %d",
			cpu + 1);
		fprintf(fp, ", \"args\": {\"name\": \"CPU %d\"}}", cpu);
	}
	fprintf(fp, ",\n{\"ph\": \"%c\", \"cat\": \"%s\", \"pid\": 1, \"tid\": %d, \"name\": ",
		phase, category, cpu + 1);
	timer__print_json(fp, name);
	print_us(fp, "ts", time);
}

static void print_arg(FILE *fp, const char *key, s64 value)
{
	if (value != TIMER_UNKNOWN)
		fprintf(fp, ", \"%s\": %" PRId64, key, value);
}

static void print_slice(struct perfetto *pf, const struct timer_instance *inst, bool is_end)
{
	const char *what = is_end ? timer_outcome_names[inst->outcome] : "armed";
	const char *function = inst->function ?: "unknown";
	FILE *fp = pf->table.fp;
	char name[256];

	if (is_end && inst->outcome == TIMER_EXPIRED)
		snprintf(name, sizeof(name), "%s", function);
	else
		snprintf(name, sizeof(name), "%s: %s", what, function);

	begin_event(pf, 'X', what, name, is_end ? inst->cpu : inst->arm_cpu,
		    is_end ? inst->ended : inst->armed);
	print_us(fp, "dur", is_end && inst->exited != TIMER_UNKNOWN ?
			    inst->exited - inst->ended : 0);

	fprintf(fp, ", \"args\": {\"type\": \"%s\"", timer_type_names[inst->type]);
	if (inst->owner.name) {
		fputs(", \"owner\": ", fp);
		timer__print_json(fp, inst->owner.name);
	}
	if (inst->owner.pid >= 0)
		print_arg(fp, "pid", inst->owner.pid);
	if (is_end) {
		print_arg(fp, "slack_ns", inst->slack);
		print_arg(fp, "late_ns", inst->late);
		print_arg(fp, "queued_ns", inst->queued);
		print_arg(fp, "wake_ns", inst->wake);
	} else {
		print_arg(fp, "timeout_ns", inst->timeout);
	}
	fputs("}}", fp);
}

static void print_flow(struct perfetto *pf, char phase, int cpu, s64 time)
{
	begin_event(pf, phase, "timer", "timer", cpu, time);
	fprintf(pf->table.fp, ", \"id\": %" PRIu64 ", \"bp\": \"e\"}", pf->nr_flows);
}

static void perfetto__instance(struct timer_view *view, const struct timer_instance *inst)
{
	bool armed = inst->armed != TIMER_UNKNOWN, ended = inst->ended != TIMER_UNKNOWN;
	bool arrow = armed && inst->outcome == TIMER_EXPIRED;
	struct perfetto *pf = to_perfetto(view);

	pf->nr_flows += arrow;
	if (armed)
		print_slice(pf, inst, false);
	if (arrow)
		print_flow(pf, 's', inst->arm_cpu, inst->armed);
	if (ended)
		print_slice(pf, inst, true);
	if (arrow)
		print_flow(pf, 'f', inst->cpu, inst->ended);
}

static void perfetto__begin(struct timer_view *view, struct timer_analysis *an __maybe_unused)
{
	FILE *fp = to_perfetto(view)->table.fp;

	fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n", fp);
	fputs("{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": 1, ", fp);
	fputs("\"args\": {\"name\": \"Timers\"}}", fp);
}

static void perfetto__print(struct timer_view *view, struct timer_analysis *an)
{
	struct timer_table *table = &to_perfetto(view)->table;

	fputs("\n], \"metadata\": ", table->fp);
	timer_quality__print(an, table);
	fputs("}\n", table->fp);
}

static void perfetto__free(struct timer_view *view)
{
	free(to_perfetto(view));
}

struct timer_view *timer_perfetto__new(FILE *fp)
{
	struct perfetto *pf = timer__zalloc(sizeof(*pf));

	pf->view = (struct timer_view) {
		.begin		= perfetto__begin,
		.instance	= perfetto__instance,
		.print		= perfetto__print,
		.free		= perfetto__free,
	};
	pf->table = (struct timer_table) { .fp = fp, .json = true };
	return &pf->view;
}
