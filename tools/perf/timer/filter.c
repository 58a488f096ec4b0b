// SPDX-License-Identifier: GPL-2.0
/* The options that select timers. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "util/debug.h"
#include "util/injected/injected.h"
#include "util/intlist.h"
#include "util/string2.h"
#include "util/strlist.h"
#include "timer/filter.h"
#include "timer/names.h"

/* The kernel keeps this much of a task's name. */
#define COMM_LEN	15

#define TYPE(name)	(1U << TIMER_TYPE_##name)

static const char * const type_words[] = {
	"hrtimer", "timer", "itimer_real", "itimer_virtual", "itimer_prof",
	"real", "virtual", "prof", "itimer",
};

static const unsigned int type_bits[] = {
	TYPE(HRTIMER), TYPE(WHEEL), TYPE(REAL), TYPE(VIRTUAL), TYPE(PROF),
	TYPE(REAL), TYPE(VIRTUAL), TYPE(PROF), TYPE(REAL) | TYPE(VIRTUAL) | TYPE(PROF),
};

int timer__bad_value(const char *option, const char *value, const char *expected)
{
	pr_err("Invalid %s '%s': expected %s.\n", option, value, expected);
	return -EINVAL;
}

/* A bit for each of the @names in the comma-separated @list, or 0 if a word is unknown. */
unsigned int timer__parse_words(const char *list, const char * const *names, size_t nr)
{
	unsigned int bits = 0;

	do {
		size_t len = strcspn(list, ","), i = 0;

		while (i < nr && (strlen(names[i]) != len || strncasecmp(list, names[i], len)))
			i++;
		if (i == nr)
			return 0;
		bits |= 1U << i;
		list += len;
	} while (*list++);
	return bits;
}

static int parse_types(struct timer_filter *filter, const char *types)
{
	unsigned int bits = timer__parse_words(types, type_words, ARRAY_SIZE(type_words));

	for (size_t i = 0; i < ARRAY_SIZE(type_words); i++)
		filter->types |= bits & 1U << i ? type_bits[i] : 0;
	if (bits)
		return 0;
	return timer__bad_value("--type", types,
				"hrtimer, timer, itimer_real, itimer_virtual, itimer_prof or itimer");
}

int timer_filter__parse_cpus(struct timer_filter *filter, const char *cpus)
{
	struct perf_cpu_map *map = *cpus ? perf_cpu_map__new(cpus) : NULL;
	struct perf_cpu cpu;
	unsigned int i;

	filter->by_cpu = map && !perf_cpu_map__has_any_cpu(map) &&
			 perf_cpu_map__max(map).cpu < MAX_NR_CPUS;
	if (filter->by_cpu) {
		perf_cpu_map__for_each_cpu(cpu, i, map)
			__set_bit(cpu.cpu, filter->cpus);
	}
	perf_cpu_map__put(map);
	return filter->by_cpu ? 0 : timer__bad_value("--cpu", cpus, "a list such as 0,2-3");
}

static int parse_patterns(struct strlist **list, const char *option, const char *patterns)
{
	if (!patterns)
		return 0;
	*list = *patterns ? strlist__new(patterns, NULL) : NULL;
	return *list ? 0 : timer__bad_value(option, patterns, "a list of names or patterns");
}

int timer_filter__parse(struct timer_filter *filter, const struct timer_filter_args *args)
{
	const char *pids = args->pids;

	filter->phases = args->phases;
	if (args->time && perf_time__parse_str(&filter->time, args->time))
		return timer__bad_value("--time", args->time, "START,STOP in seconds");
	if (pids) {
		if (*pids && !pids[strspn(pids, "0123456789,")])
			filter->pids = intlist__new(pids);
		if (!filter->pids)
			return timer__bad_value("--pid", pids, "a list of numbers");
	}
	if (args->types && parse_types(filter, args->types))
		return -EINVAL;
	if (args->cpus && timer_filter__parse_cpus(filter, args->cpus))
		return -EINVAL;
	return parse_patterns(&filter->functions, "--function", args->functions) ?:
	       parse_patterns(&filter->comms, "--comm", args->comms);
}

void timer_filter__exit(struct timer_filter *filter)
{
	intlist__delete(filter->pids);
	strlist__delete(filter->functions);
	strlist__delete(filter->comms);
	strlist__delete(filter->phases);
}

bool timer_filter__is_set(const struct timer_filter *filter)
{
	return filter->time.start || filter->time.end || filter->types || filter->by_cpu ||
	       filter->pids || filter->functions || filter->comms || filter->phases;
}

bool timer_filter__wants_time(struct timer_filter *filter, s64 time)
{
	if (phase_filter__skip(filter->phases, filter->machine, time))
		return false;
	return !(filter->time.start || filter->time.end) ||
	       !perf_time__skip_sample(&filter->time, time);
}

bool timer_filter__wants_place(struct timer_filter *filter, s64 time, int cpu)
{
	if (!timer_filter__wants_time(filter, time))
		return false;
	return !filter->by_cpu || (cpu >= 0 && test_bit(cpu, filter->cpus));
}

static bool wants_function(struct timer_filter *filter, const struct timer_instance *inst)
{
	struct str_node *pattern;

	if (!inst->function)
		return false;

	strlist__for_each_entry(pattern, filter->functions) {
		if (strglobmatch(inst->function, pattern->s) ||
		    (inst->work && strglobmatch(inst->func->name, pattern->s)))
			return true;
	}
	return false;
}

/* A name such as "[irq]" is not meant as a pattern, and a long one has been cut. */
static bool wants_comm(struct timer_filter *filter, const char *comm)
{
	struct str_node *pattern;

	if (!comm)
		return false;

	strlist__for_each_entry(pattern, filter->comms) {
		if (!strncmp(comm, pattern->s, COMM_LEN) || strglobmatch(comm, pattern->s))
			return true;
	}
	return false;
}

bool timer_filter__wants(struct timer_filter *filter, struct timer_names *names,
			 const struct timer_instance *inst)
{
	const struct timer_owner *owner = &inst->owner;

	if (filter->types && !(filter->types & (1U << inst->type)))
		return false;
	if (filter->pids && !intlist__has_entry(filter->pids, owner->pid) &&
	    !intlist__has_entry(filter->pids, owner->tid))
		return false;
	if (filter->comms && !wants_comm(filter, owner->name) &&
	    (owner->pid == owner->tid || !wants_comm(filter, timer_names__task(names, owner->pid))))
		return false;
	if (filter->functions && !wants_function(filter, inst))
		return false;
	return timer_filter__wants_place(filter, timer_instance__time(inst), inst->cpu);
}
