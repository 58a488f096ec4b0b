// SPDX-License-Identifier: GPL-2.0
/*
 * Why a timer was late.
 *
 * A delay has up to four stages, and what runs on the CPU means something else
 * in each:
 *
 *   deadline        raise           entry          waking        switch-in
 *      |--WAIT_IRQ--->|-WAIT_SOFTIRQ->|-IN_CALLBACK->|---WAIT_CPU--->|
 *
 * A hard timer has no second stage. Interrupts and callbacks hold up whatever
 * comes after them. A task does so only in the last stage, by keeping the CPU.
 * Before that it is a bystander, unless it has interrupts or bottom halves off.
 *
 * No event marks such a section, as those tracepoints are too costly to have in
 * most kernels. But what a section held up happens the moment it ends, so the
 * stack of that event tells who ended it. That is why spans are read from the
 * latest back.
 *
 * The known weakness: a CPU that is stopped by its hypervisor or firmware while
 * it runs kernel code looks as if that code had interrupts off.
 */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/strbuf.h"
#include "timer/alloc.h"
#include "timer/causes.h"
#include "timer/stack.h"

/* An interrupt can take this long to arrive with nothing in its way. */
#define MIN_IRQS_OFF_NS		(20 * (s64)NSEC_PER_USEC)

enum stage { WAIT_IRQ, WAIT_SOFTIRQ, IN_CALLBACK, WAIT_CPU };

/* The frames between a tracepoint and the function that ended a section */
static const char * const plumbing[] = {
	"*perf_trace_*", "__traceiter_*", "trace_*", "__schedule", "schedule", "preempt_schedule*",
	"*cond_resched*", "*might_resched*", "preempt_count_sub", "*rcu_read_unlock*",
	"_raw_*_unlock*", "*spin_unlock*", "*local_irq_*", "*local_bh_enable*", "*do_softirq*",
	"handle_softirqs", "call_on_irq_stack", NULL
};

static const char * const bh_enables[] = { "*local_bh_enable*", NULL };

/* One stage of one delay, and what the spans after the current one have shown */
struct walk {
	struct timer_pairing		*p;
	struct timer_causes		*causes;
	const struct timer_instance	*inst;
	enum stage			stage;
	s64				from, to;

	/* The last span of the current task's turn on the CPU, and when that ended */
	const struct timer_span		*turn;
	s64				turn_end;
	/* In that turn: the next span of the task's, and the next to enable bottom halves */
	const struct timer_span		*next, *bh;
	/* The next span that an interrupt ended */
	const struct timer_span		*interrupted;
	/* The time in this stage with interrupts on, presumably */
	s64				open;
	/* The CPU went idle, so nothing was ready to run on it. */
	bool				went_idle;
};

static void add(struct timer_causes *causes, struct timer_cause share, s64 ns)
{
	size_t i = 0;

	if (ns <= 0)
		return;
	while (i < causes->nr && (causes->all[i].kind != share.kind ||
				  causes->all[i].name != share.name ||
				  causes->all[i].tid != share.tid))
		i++;
	if (i == causes->nr) {
		causes->all = timer__resize(causes->all, ++causes->nr, sizeof(share));
		causes->all[i] = share;
	}
	causes->all[i].ns = timer__add(causes->all[i].ns, ns);
}

static struct timer_cause cause(enum timer_cause_kind kind, const char *name)
{
	return (struct timer_cause) {
		.kind = kind, .name = name, .tid = -1, .prio = TIMER_NO_PRIO,
	};
}

#define UNKNOWN	cause(TIMER_CAUSE_UNKNOWN, NULL)

static bool stack_has(struct walk *w, const struct timer_span *span, const char * const *patterns)
{
	struct timer_stack stack;

	timer_stack__resolve(&stack, &w->p->names, span->stack);
	return timer_stack__find(&stack, 0, patterns) < stack.nr;
}

/*
 * The section that @span was the end of. The stack is that of an interrupt if
 * and only if interrupts were off. Otherwise, or in user mode, it is unknown.
 */
static struct timer_cause section(struct walk *w, enum timer_cause_kind kind,
				  const struct timer_span *span)
{
	struct strbuf lines = STRBUF_INIT;
	struct timer_cause found;
	struct timer_stack stack;
	int i, first;

	timer_stack__resolve(&stack, &w->p->names, span ? span->stack : NULL);
	i = timer_stack__find(&stack, 0, timer_interrupt_entries);
	if (kind == TIMER_CAUSE_IRQS_OFF ? i == stack.nr : i < stack.nr)
		return UNKNOWN;

	first = i < stack.nr ? i + 1 : 0;
	i = timer_stack__skip(&stack, first, plumbing);
	if (i == stack.nr || !stack.frames[i])
		return UNKNOWN;

	found = cause(kind, timer_names__intern(&w->p->names, stack.frames[i]));
	found.doubtful = kind == TIMER_CAUSE_IRQS_OFF && i == first;
	for (; i < stack.nr; i++)
		timer__need_memory(strbuf_addf(&lines, "%s\n", stack.frames[i] ?: "?") >= 0);
	found.stack = timer_names__intern(&w->p->names, lines.buf);
	strbuf_release(&lines);
	return found;
}

/* It must have begun before the interrupt was due, and the interrupt must follow at once. */
static struct timer_cause irqs_off(struct walk *w, const struct timer_span *span, s64 ns)
{
	if (span->start > w->from || ns < MIN_IRQS_OFF_NS || w->open > ns / 4)
		return UNKNOWN;
	return section(w, TIMER_CAUSE_IRQS_OFF, w->interrupted);
}

/* Without the interrupts' events, the idle task may have been running any of those. */
static struct timer_cause idle(struct walk *w, const struct timer_span *span)
{
	if (span->since > w->from || !timer_pairing__has(w->p, TIMER_EV_IRQ_ENTRY))
		return UNKNOWN;
	return cause(TIMER_CAUSE_IDLE_EXIT, NULL);
}

static bool is_idle(const struct timer_span *span)
{
	return span->kind == TIMER_CAUSE_TASK && !span->tid;
}

/* Was the hardware to interrupt at the deadline? */
static bool irq_was_due(const struct walk *w)
{
	const struct timer_clock *clock = &w->p->clock;

	if (w->inst->put_off || (w->inst->context == TIMER_CTX_SOFT && !w->inst->raised))
		return false;
	if (w->inst->type == TIMER_TYPE_WHEEL)
		return clock->phase_source != TIMER_OFFSET_NONE;
	return clock->hrtimer_res_ns <= 1;
}

/* A task has the CPU while another, of priority @waiter, is ready to run. */
static struct timer_cause kept_cpu(struct walk *w, const struct timer_span *span, s64 ns,
				   int waiter)
{
	const struct timer_span *last = w->turn && w->turn->kind == span->kind ? w->turn : span;
	struct timer_cause task = {
		.kind = TIMER_CAUSE_TASK, .name = last->name, .tid = span->tid, .prio = last->prio,
	};
	bool ranked = task.prio != TIMER_NO_PRIO && waiter != TIMER_NO_PRIO;
	struct timer_cause found;

	if (w->went_idle)
		return UNKNOWN;
	if (ranked && task.prio < TIMER_MAX_RT_PRIO && task.prio <= waiter)
		return task;
	if (span->resched)
		return section(w, TIMER_CAUSE_PREEMPT_OFF, w->turn);

	/* No priority is against it, or it was chosen anyway, as when real time is throttled. */
	if (!ranked || waiter >= TIMER_MAX_RT_PRIO || span->since > w->from)
		return task;
	if (!timer_pairing__has(w->p, TIMER_EV_IRQ_ENTRY))
		return UNKNOWN;
	if (span->start > w->from || (w->next && !w->next->resched))
		return task;

	/* Another CPU has woken the waiter, and this one has yet to take the interrupt. */
	found = section(w, TIMER_CAUSE_PREEMPT_OFF, w->turn);
	return found.name ? found : irqs_off(w, span, ns);
}

/* @ns of @span lie within the stage. */
static struct timer_cause judge(struct walk *w, const struct timer_span *span, s64 ns)
{
	if (span->kind == TIMER_CAUSE_UNKNOWN)
		return UNKNOWN;

	/* A hard timer interrupts soft interrupts, as it does tasks. */
	if (span->kind != TIMER_CAUSE_TASK &&
	    (span->irqs_off || w->stage != WAIT_IRQ || w->inst->context == TIMER_CTX_SOFT))
		return cause(span->kind, span->name);

	switch (w->stage) {
	case WAIT_IRQ:
		if (!irq_was_due(w))
			return UNKNOWN;
		return is_idle(span) ? idle(w, span) : irqs_off(w, span, ns);
	case WAIT_SOFTIRQ:
		if (w->bh)
			return section(w, TIMER_CAUSE_PREEMPT_OFF, w->bh);
		/* The soft interrupt was left to a thread, which needs the CPU. */
		if (w->turn && w->turn_end <= w->to && !is_idle(span))
			return kept_cpu(w, span, ns, TIMER_NO_PRIO);
		return UNKNOWN;
	case IN_CALLBACK:
		return is_idle(span) ? UNKNOWN : kept_cpu(w, span, ns, TIMER_NO_PRIO);
	case WAIT_CPU:
	default:
		return is_idle(span) ? idle(w, span) : kept_cpu(w, span, ns, w->inst->wakee_prio);
	}
}

/* Take in how @span ended, at @end. */
static void look_back(struct walk *w, const struct timer_span *span, s64 end)
{
	if (span->switched) {
		w->turn = span;
		w->turn_end = end;
		w->next = NULL;
		w->bh = NULL;
		w->interrupted = NULL;
	}
	if (!span->stack || end > max(w->to, w->inst->ended))
		return;
	if (stack_has(w, span, timer_interrupt_entries))
		w->interrupted = span;
	else if (!span->switched && stack_has(w, span, bh_enables))
		w->bh = span;
}

static void walk_stage(struct walk w, enum stage which, int cpu, s64 from, s64 to)
{
	const struct timer_span *span;
	s64 end = INT64_MAX;

	w.stage = which;
	w.from = from;
	w.to = to;
	for (size_t age = 0; from < min(end, to) && (span = timer_holders__span(w.p, cpu, age));
	     age++) {
		s64 ns = timer__sub(min(end, to), max(span->start, from));

		look_back(&w, span, end);
		if (ns > 0) {
			add(w.causes, judge(&w, span, ns), ns);
			w.open += span->irqs_off ? 0 : ns;
			w.went_idle |= is_idle(span) && span->since > from;
		}
		if (span->kind == TIMER_CAUSE_TASK)
			w.next = span;
		end = span->start;
	}
	add(w.causes, UNKNOWN, timer__sub(min(end, to), from));
}

static void walk_stages(struct walk w)
{
	const struct timer_instance *inst = w.inst;
	s64 due = inst->ended - inst->late, raised = inst->ended;

	if (inst->context == TIMER_CTX_SOFT && inst->raised)
		raised = max(due, min(inst->raised, inst->ended));
	walk_stage(w, WAIT_IRQ, inst->cpu, due, raised);
	walk_stage(w, WAIT_SOFTIRQ, inst->cpu, raised, inst->ended);

	if (inst->running == TIMER_UNKNOWN) {
		walk_stage(w, IN_CALLBACK, inst->cpu, inst->ended, max(inst->exited, inst->ended));
		return;
	}
	walk_stage(w, IN_CALLBACK, inst->cpu, inst->ended, inst->waking);
	for (int i = 0; i < inst->nr_queues; i++)
		walk_stage(w, WAIT_CPU, inst->queues[i].cpu, inst->queues[i].since,
			   i + 1 < inst->nr_queues ? inst->queues[i + 1].since : inst->running);
}

static int share_cmp(const void *va, const void *vb)
{
	const struct timer_cause *a = va, *b = vb;

	return (a->ns < b->ns) - (a->ns > b->ns) ?: a->kind - b->kind;
}

/* Call while @inst, which has a lateness, is being delivered. There is at least one share. */
void timer_causes__find(struct timer_causes *causes, struct timer_pairing *p,
			const struct timer_instance *inst)
{
	*causes = (struct timer_causes) {};
	if (timer_loss__since(&p->loss, inst->ended - inst->late))
		add(causes, UNKNOWN, max(inst->delay, inst->late));
	else
		walk_stages((struct walk) { .p = p, .causes = causes, .inst = inst });
	add(causes, cause(TIMER_CAUSE_SLACK, NULL), inst->slack);

	if (!causes->nr) {
		add(causes, UNKNOWN, 1);
		causes->all->ns = 0;
	}
	qsort(causes->all, causes->nr, sizeof(*causes->all), share_cmp);
}

void timer_causes__exit(struct timer_causes *causes)
{
	zfree(&causes->all);
	causes->nr = 0;
}
