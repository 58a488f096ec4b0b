// SPDX-License-Identifier: GPL-2.0
/* The causes of a delay, in words. */
#include <string.h>
#include <linux/kernel.h>

#include "timer/causes.h"
#include "timer/table.h"

/* Smaller shares than one in this many are summed up. */
#define MIN_SHARE	100
#define MAX_SHARES	8
#define MAX_FRAMES	8
#define NAME_WIDTH	40
#define DEFAULT_PRIO	120

const char * const timer_cause_kinds[] = {
	"task", "timer", "irq", "softirq", "irqs_off", "preempt_off", "slack", "idle_exit",
	"unknown",
};

/* What stands before and after the name */
static const char * const sentences[][2] = {
	[TIMER_CAUSE_TASK]	  = { "the task ", " held the CPU" },
	[TIMER_CAUSE_TIMER]	  = { "the timer callback ", " ran" },
	[TIMER_CAUSE_IRQ]	  = { "the interrupt handler ", " ran" },
	[TIMER_CAUSE_SOFTIRQ]	  = { "the soft interrupt ", " ran" },
	[TIMER_CAUSE_IRQS_OFF]	  = { "", " had interrupts off" },
	[TIMER_CAUSE_PREEMPT_OFF] = { "", " had preemption off" },
	[TIMER_CAUSE_SLACK]	  = { "the timer's own slack or rounding let it wait" },
	[TIMER_CAUSE_IDLE_EXIT]	  = { "the CPU was waking up from idle" },
	[TIMER_CAUSE_UNKNOWN]	  = { "unknown, as the recording does not account" },
};

static s64 sum(const struct timer_causes *causes, size_t from)
{
	s64 ns = 0;

	while (from < causes->nr)
		ns = timer__add(ns, causes->all[from++].ns);
	return ns;
}

static void print_priority(FILE *fp, int prio)
{
	if (prio == TIMER_NO_PRIO)
		return;
	if (prio < 0)
		fputs(", deadline priority", fp);
	else if (prio < TIMER_MAX_RT_PRIO)
		fprintf(fp, ", real-time priority %d", TIMER_MAX_RT_PRIO - 1 - prio);
	else
		fprintf(fp, ", normal priority, nice %d", prio - DEFAULT_PRIO);
}

static void print_callers(FILE *fp, const char *stack)
{
	for (int i = 0; i < MAX_FRAMES && (stack = strchr(stack, '\n')) && *++stack; i++) {
		char name[2 * NAME_WIDTH];

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(stack, "\n"), stack);
		fprintf(fp, "%33s", "from ");
		timer__print_text(fp, name, NAME_WIDTH);
		fputc('\n', fp);
	}
}

static void print_share(FILE *fp, const struct timer_cause *share, s64 total)
{
	char ns[TIMER_NS_SIZE];

	fprintf(fp, "    %6s %3.0f%% %-*s", timer__format_ns(ns, share->ns),
		100.0 * share->ns / total, share->name ? 12 : 0, timer_cause_kinds[share->kind]);
	if (share->name)
		timer__print_text(fp, share->name, NAME_WIDTH);
	if (share->tid > 0)
		fprintf(fp, ":%d", share->tid);
	print_priority(fp, share->prio);
	fputc('\n', fp);
	if (share->stack)
		print_callers(fp, share->stack);
	if (share->doubtful)
		fprintf(fp, "%28s(or a hypervisor or the firmware stopped the CPU there)\n", "");
}

void timer_causes__print_sentence(const struct timer_causes *causes, FILE *fp)
{
	const struct timer_cause *cause = causes->all;
	const char * const *words = sentences[cause->kind];
	char part[TIMER_NS_SIZE], whole[TIMER_NS_SIZE];

	fprintf(fp, "Cause: %s", words[0]);
	if (words[1]) {
		timer__print_text(fp, cause->name ?: "?", NAME_WIDTH);
		fputs(words[1], fp);
	}
	fprintf(fp, " for %s of %s.\n", timer__format_ns(part, cause->ns),
		timer__format_ns(whole, sum(causes, 0)));
}

void timer_causes__print(const struct timer_causes *causes, FILE *fp)
{
	s64 total = sum(causes, 0);
	char ns[TIMER_NS_SIZE];
	size_t i;

	for (i = 0; total && i < min_t(size_t, causes->nr, MAX_SHARES); i++) {
		if (causes->all[i].ns < total / MIN_SHARE)
			break;
		print_share(fp, &causes->all[i], total);
	}
	if (total && i < causes->nr)
		fprintf(fp, "    %6s      in %zu more\n", timer__format_ns(ns, sum(causes, i)),
			causes->nr - i);
	fputs("    ", fp);
	timer_causes__print_sentence(causes, fp);
}
