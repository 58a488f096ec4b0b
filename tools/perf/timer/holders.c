// SPDX-License-Identifier: GPL-2.0
/*
 * The recent past of each CPU, as a list of what held it: a task, an interrupt,
 * a soft interrupt or a timer's callback. These nest, and the innermost counts.
 * causes.c reads the list.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/event.h"
#include "timer/alloc.h"
#include "timer/holders.h"

/* A power of two. The part of a delay that is older than this many spans is unknown. */
#define MAX_SPANS	32768
#define MAX_DEPTH	8
/* How far a deadline can be off that was converted from another clock */
#define DEADLINE_ERROR_NS	(20 * (s64)NSEC_PER_USEC)

static const char * const softirq_names[] = {
	"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER",
	"RCU",
};

#define NR_SOFTIRQS	ARRAY_SIZE(softirq_names)

/* Something that has interrupted a task, and has not ended */
struct activity {
	struct timer_span	span;
	enum timer_event_kind	exit;
	enum timer_context	ctx;
	int			global_tid;
	s64			raised;
};

struct holders_cpu {
	/* A ring, of which @nr spans have been written so far */
	struct timer_span	*spans;
	size_t			nr;

	struct timer_span	task;
	int			global_tid;
	struct activity		active[MAX_DEPTH];
	int			depth;
	bool			in_irq_work;

	s64			seen;
	/* Since when each soft interrupt has been pending, or 0 */
	s64			raised[NR_SOFTIRQS];
	/* When the hardware was last programmed, and for which time */
	s64			programmed, next_event;
};

/* The latest has @age 0. NULL if there is none that old. */
static struct timer_span *span_at(const struct holders_cpu *cpu, size_t age)
{
	if (age >= cpu->nr || age >= MAX_SPANS)
		return NULL;
	return &cpu->spans[(cpu->nr - 1 - age) % MAX_SPANS];
}

const struct timer_span *timer_holders__span(const struct timer_pairing *p, int cpu, size_t age)
{
	return cpu >= 0 && cpu < p->nr_holders ? span_at(&p->holders[cpu], age) : NULL;
}

static struct timer_span *begin_span(struct holders_cpu *cpu, const struct timer_span *like,
				     s64 time)
{
	struct timer_span *span = span_at(cpu, 0);

	if (span)
		time = max(time, span->start);
	if (cpu->nr < MAX_SPANS && !(cpu->nr & (cpu->nr - 1)))
		cpu->spans = timer__resize(cpu->spans, 2 * cpu->nr ?: 1, sizeof(*span));

	span = &cpu->spans[cpu->nr % MAX_SPANS];
	if (cpu->nr++ >= MAX_SPANS)
		free(span->stack);
	*span = *like;
	span->start = time;
	return span;
}

/* On PREEMPT_RT, a soft interrupt leaves the CPU along with its task. */
static bool is_on_cpu(const struct holders_cpu *cpu, const struct activity *activity)
{
	return activity->ctx == TIMER_CTX_HARD || activity->global_tid == cpu->global_tid;
}

static struct activity *innermost(struct holders_cpu *cpu)
{
	for (int i = cpu->depth - 1; i >= 0; i--) {
		if (is_on_cpu(cpu, &cpu->active[i]))
			return &cpu->active[i];
	}
	return NULL;
}

/* Go on with what is innermost after @ev. */
static void resume(struct holders_cpu *cpu, const struct timer_event *ev)
{
	const struct activity *activity = innermost(cpu);
	struct timer_span *span;

	span = begin_span(cpu, activity ? &activity->span : &cpu->task, ev->time);
	span->resched = ev->kind != TIMER_EV_SWITCH && ev->common_flags & TRACE_FLAG_NEED_RESCHED;
}

static void drop(struct holders_cpu *cpu, struct activity *activity)
{
	cpu->depth--;
	memmove(activity, activity + 1, (cpu->active + cpu->depth - activity) * sizeof(*activity));
}

static struct activity *enter(struct holders_cpu *cpu, const struct timer_event *ev,
			      enum timer_cause_kind kind, const char *name,
			      enum timer_event_kind exit)
{
	struct activity *activity;

	if (cpu->depth == MAX_DEPTH)
		drop(cpu, cpu->active);
	activity = &cpu->active[cpu->depth++];
	*activity = (struct activity) {
		.span		= { .kind = kind, .name = name, .tid = -1, .prio = TIMER_NO_PRIO },
		.exit		= exit,
		.ctx		= ev->ctx,
		.global_tid	= cpu->global_tid,
	};
	/* The wheel runs an irqsafe timer that way. */
	activity->span.irqs_off = kind == TIMER_CAUSE_IRQ || ev->ctx == TIMER_CTX_HARD ||
				  (kind == TIMER_CAUSE_TIMER &&
				   ev->common_flags & TRACE_FLAG_IRQS_OFF);
	resume(cpu, ev);
	return activity;
}

static void leave(struct holders_cpu *cpu, const struct timer_event *ev)
{
	struct activity *activity = innermost(cpu);

	if (activity && activity->exit == ev->kind && activity->ctx == ev->ctx) {
		drop(cpu, activity);
	} else {
		/* Its entry was missed, so the latest span is not what it seemed. */
		span_at(cpu, 0)->kind = TIMER_CAUSE_UNKNOWN;
	}
	resume(cpu, ev);
}

/* Give the stack of @ev to what it interrupts. */
static void keep_stack(struct holders_cpu *cpu, const struct timer_event *ev)
{
	const struct ip_callchain *chain = ev->callchain;
	struct timer_span *span = span_at(cpu, 0);

	for (int age = 1; span && span->irqs_off && age < 2 * MAX_DEPTH; age++)
		span = span_at(cpu, age);
	if (chain && span && !span->irqs_off && !span->stack)
		span->stack = timer__checked(memdup(chain, (chain->nr + 1) * sizeof(u64)));
}

static void set_task(struct timer_pairing *p, struct holders_cpu *cpu, int tid, int global_tid,
		     s64 since)
{
	cpu->global_tid = global_tid;
	cpu->task = (struct timer_span) {
		.kind	= TIMER_CAUSE_TASK,
		.name	= timer_names__task(&p->names, tid),
		.tid	= tid,
		.prio	= TIMER_NO_PRIO,
		.since	= since,
	};
	/* Any other task may have run between two events. */
	if (!timer_pairing__has(p, TIMER_EV_SWITCH))
		cpu->task.kind = TIMER_CAUSE_UNKNOWN;
}

static void switch_task(struct timer_pairing *p, struct holders_cpu *cpu,
			const struct timer_event *ev)
{
	struct timer_span *last = span_at(cpu, 0);

	keep_stack(cpu, ev);
	last->switched = true;
	if (last->kind == TIMER_CAUSE_TASK && ev->prev_task && ev->has & TIMER_HAS_NAME)
		last->name = timer_names__intern(&p->names, ev->prev_name);
	if (ev->has & TIMER_HAS_PRIO)
		last->prio = ev->prev_prio;

	set_task(p, cpu, ev->task, ev->global_task, ev->time);
	if (ev->task && ev->has & TIMER_HAS_NAME)
		cpu->task.name = timer_names__intern(&p->names, ev->name);
	if (ev->has & TIMER_HAS_PRIO)
		cpu->task.prio = ev->prio;
	resume(cpu, ev);
}

/* Where @ev contradicts what we take to be running, the time since the last event is unknown. */
static void catch_up(struct timer_pairing *p, struct holders_cpu *cpu, const struct timer_event *ev)
{
	bool lost = !cpu->nr || timer_loss__since(&p->loss, cpu->seen);
	bool changed = lost || ev->common_pid != cpu->global_tid;
	struct activity *activity;

	if (changed)
		set_task(p, cpu, ev->tid, ev->common_pid, cpu->nr ? ev->time : 0);
	if (lost) {
		cpu->depth = 0;
		memset(cpu->raised, 0, sizeof(cpu->raised));
	}
	while ((activity = innermost(cpu)) && activity->ctx > ev->ctx) {
		drop(cpu, activity);
		changed = true;
	}
	if (changed && cpu->nr)
		span_at(cpu, 0)->kind = TIMER_CAUSE_UNKNOWN;

	if (cpu->in_irq_work && ev->ctx == TIMER_CTX_HARD && ev->kind != TIMER_EV_IRQ_ENTRY)
		return;
	if (changed || cpu->in_irq_work)
		resume(cpu, ev);
	cpu->in_irq_work = false;
}

static const char *function_name(struct timer_pairing *p, const struct timer_event *ev)
{
	const struct timer_func *func = timer_names__func(&p->names, ev->function);

	return func ? func->name : NULL;
}

static const char *irq_name(struct timer_pairing *p, const struct timer_event *ev)
{
	char vector[TIMER_NAME_SIZE];

	if (ev->function)
		return function_name(p, ev);
	if (ev->has & TIMER_HAS_NAME)
		return timer_names__intern(&p->names, ev->name);

	snprintf(vector, sizeof(vector), "%.*s", (int)(strlen(ev->tracepoint) - strlen("_entry")),
		 ev->tracepoint);
	return timer_names__intern(&p->names, vector);
}

static void enter_softirq(struct holders_cpu *cpu, const struct timer_event *ev)
{
	bool known = (u64)ev->vector < NR_SOFTIRQS;
	struct activity *activity;

	keep_stack(cpu, ev);
	activity = enter(cpu, ev, TIMER_CAUSE_SOFTIRQ, known ? softirq_names[ev->vector] : NULL,
			 TIMER_EV_SOFTIRQ_EXIT);
	if (known) {
		activity->raised = cpu->raised[ev->vector];
		cpu->raised[ev->vector] = 0;
	}
}

/* Its event comes afterwards. */
static void insert_nmi(struct timer_pairing *p, struct holders_cpu *cpu,
		       const struct timer_event *ev)
{
	struct timer_span nmi = {
		.kind = TIMER_CAUSE_IRQ, .name = function_name(p, ev), .irqs_off = true,
		.tid = -1, .prio = TIMER_NO_PRIO,
	};

	begin_span(cpu, &nmi, ev->time - clamp(ev->duration, (s64)0, ev->time));
	resume(cpu, ev);
}

/* Gets every event before the pairing does. */
void timer_holders__event(struct timer_pairing *p, const struct timer_event *ev)
{
	static const struct timer_span unknown = { .kind = TIMER_CAUSE_UNKNOWN };
	struct holders_cpu *cpu;

	if (ev->cpu >= p->nr_holders) {
		p->holders = timer__resize(p->holders, ev->cpu + 1, sizeof(*cpu));
		memset(p->holders + p->nr_holders, 0, (ev->cpu + 1 - p->nr_holders) * sizeof(*cpu));
		p->nr_holders = ev->cpu + 1;
	}
	cpu = &p->holders[ev->cpu];
	catch_up(p, cpu, ev);
	cpu->seen = ev->time;

	switch ((int)ev->kind) {
	case TIMER_EV_SWITCH:
		switch_task(p, cpu, ev);
		break;
	case TIMER_EV_IDLE:
		if (!timer_event__is_idle_exit(ev)) {
			cpu->task.since = ev->time;
			resume(cpu, ev);
		}
		break;
	case TIMER_EV_ENTRY:
		if (ev->ctx == TIMER_CTX_HARD)
			keep_stack(cpu, ev);
		enter(cpu, ev, TIMER_CAUSE_TIMER, function_name(p, ev), TIMER_EV_EXIT);
		break;
	case TIMER_EV_IRQ_ENTRY:
		enter(cpu, ev, TIMER_CAUSE_IRQ, irq_name(p, ev), TIMER_EV_IRQ_EXIT);
		break;
	case TIMER_EV_SOFTIRQ_ENTRY:
		enter_softirq(cpu, ev);
		break;
	case TIMER_EV_TASKLET_ENTRY:
		enter(cpu, ev, TIMER_CAUSE_SOFTIRQ, function_name(p, ev), TIMER_EV_TASKLET_EXIT);
		break;
	case TIMER_EV_EXIT:
	case TIMER_EV_IRQ_EXIT:
	case TIMER_EV_SOFTIRQ_EXIT:
	case TIMER_EV_TASKLET_EXIT:
		leave(cpu, ev);
		break;
	case TIMER_EV_IRQ_WORK:
		/* perf may not sample its exit, so it has ended only by the next event outside. */
		cpu->in_irq_work = true;
		begin_span(cpu, &unknown, ev->time);
		break;
	case TIMER_EV_NMI:
		insert_nmi(p, cpu, ev);
		break;
	case TIMER_EV_SOFTIRQ_RAISE:
		if ((u64)ev->vector < NR_SOFTIRQS && !cpu->raised[ev->vector])
			cpu->raised[ev->vector] = ev->time;
		break;
	case TIMER_EV_REPROGRAM:
		cpu->programmed = ev->time;
		cpu->next_event = ev->expires;
		break;
	default:
		break;
	}
}

/* The callback of @inst has begun. Note how its interrupt came about. */
void timer_holders__entry(struct timer_pairing *p, struct timer_instance *inst)
{
	const struct holders_cpu *cpu = &p->holders[inst->cpu];

	for (int i = 0; i < cpu->depth; i++) {
		if (is_on_cpu(cpu, &cpu->active[i]) && cpu->active[i].raised)
			inst->raised = cpu->active[i].raised;
	}
	/* After an interrupt that took too long, the kernel puts the next one off. */
	inst->put_off = inst->late > 0 && cpu->programmed && cpu->programmed > inst->armed &&
			inst->context == TIMER_CTX_HARD &&
			cpu->next_event > timer__add(inst->ended - inst->late, DEADLINE_ERROR_NS);
}

void timer_holders__exit(struct timer_pairing *p)
{
	for (int i = 0; i < p->nr_holders; i++) {
		for (size_t age = 0; span_at(&p->holders[i], age); age++)
			free(span_at(&p->holders[i], age)->stack);
		free(p->holders[i].spans);
	}
	zfree(&p->holders);
	p->nr_holders = 0;
}
