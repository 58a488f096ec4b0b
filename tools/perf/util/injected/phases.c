// SPDX-License-Identifier: GPL-2.0
/*
 * Phases: a mark starts one, and it lasts until the next mark.
 *
 * A sample's phase is looked up by its time, since it may be delivered long after
 * later marks: with --overwrite, with a deferred callchain, or when it is
 * synthesized from an AUX area. A phase's name is its mark's text, escaped, so
 * it is safe to print. The time before the first mark has the empty name.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "injected.h"
#include "util/debug.h"
#include "util/machine.h"
#include "util/strlist.h"
#include "util/time-map.h"

#define MAX_PHASES_LISTED	20

struct phases {
	struct strlist	*names;		/* without duplicates */
	struct time_map	starts;		/* of names */
};

void phases__delete(struct phases *phases)
{
	if (!phases)
		return;

	strlist__delete(phases->names);
	time_map__exit(&phases->starts);
	free(phases);
}

static int phases__add(struct phases *phases, const char *name, u64 time)
{
	if (!phases->names)
		phases->names = strlist__new(NULL, NULL);
	if (!phases->names || strlist__add(phases->names, name) == -ENOMEM)
		return -ENOMEM;

	return time_map__set(&phases->starts, time, strlist__find(phases->names, name)->s);
}

/* The name of the phase that @mark starts */
void phase__name(char name[PHASE_NAME_SIZE], const struct perf_record_inject *mark)
{
	if (!escape_text(name, mark->data, perf_record_inject__text_len(mark)) && mark->id)
		scnprintf(name, PHASE_NAME_SIZE, "#%" PRIu64, (u64)mark->id);
}

int machine__start_phase(struct machine *machine, const struct perf_record_inject *mark, u64 time)
{
	char name[PHASE_NAME_SIZE];

	phase__name(name, mark);
	if (!machine->phases)
		machine->phases = zalloc(sizeof(*machine->phases));

	return machine->phases ? phases__add(machine->phases, name, time) : -ENOMEM;
}

/* Returns the name of the phase at @time. The host machine owns the string. */
const char *machine__phase(struct machine *machine, u64 time)
{
	if (machine && machine->machines)
		machine = &machine->machines->host;
	if (!machine || !machine->phases)
		return "";

	return time_map__get(&machine->phases->starts, time) ?: "";
}

/* How much of the time from @start to @end was in the phase @name */
u64 machine__phase_duration(struct machine *machine, const char *name, u64 start, u64 end)
{
	const struct time_map *map = machine->phases ? &machine->phases->starts : NULL;
	size_t next = map ? time_map__count(map, start) : 0;
	u64 sum = 0;

	while (start < end) {
		u64 until = map && next < map->nr ? min(map->changes[next].time, end) : end;

		if (!strcmp(phase__label(name),
			    phase__label(next ? map->changes[next - 1].value : NULL)))
			sum += until - start;
		start = until;
		next++;
	}
	return sum;
}

int phase_filter__parse(const struct option *opt, const char *str, int unset)
{
	char name[PHASE_NAME_SIZE];
	struct strlist **filter = opt->value;

	if (unset) {
		strlist__delete(*filter);
		*filter = NULL;
		return 0;
	}

	if (strlen(str) > PERF_INJECT_MAX_SIZE) {
		pr_err("The name of a phase has at most %d bytes.\n", PERF_INJECT_MAX_SIZE);
		return -1;
	}

	escape_text(name, str, strlen(str));
	if (!*filter)
		*filter = strlist__new(NULL, NULL);

	return !*filter || strlist__add(*filter, name) == -ENOMEM ? -1 : 0;
}

bool phase_filter__skip(struct strlist *filter, struct machine *machine, u64 time)
{
	const char *name = filter ? machine__phase(machine, time) : NULL;

	return name && !strlist__has_entry(filter, name) &&
	       (*name || !strlist__has_entry(filter, phase__label(name)));
}

static void list_phases(struct strlist *names)
{
	struct str_node *node;
	int listed = 0;

	pr_err("The phases are:\n");
	strlist__for_each_entry(node, names) {
		if (listed++ == MAX_PHASES_LISTED) {
			pr_err("  ...\n");
			break;
		}
		pr_err("  \"%s\"\n", node->s);
	}
}

/* Once all events are read: fails if @filter names a phase that never started. */
int phase_filter__check(struct strlist *filter, struct machine *machine)
{
	struct str_node *node;

	if (!filter)
		return 0;

	strlist__for_each_entry(node, filter) {
		struct phases *phases = machine->phases;

		if (!strcmp(phase__label(node->s), phase__label("")) ||
		    (phases && strlist__has_entry(phases->names, node->s)))
			continue;

		ui__error("There is no phase \"%s\".\n", node->s);
		if (phases)
			list_phases(phases->names);
		else
			pr_err("The recording has no marks: see 'perf record --marks'.\n");
		return -ENOENT;
	}

	return 0;
}
