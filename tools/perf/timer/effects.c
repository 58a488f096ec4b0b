// SPDX-License-Identifier: GPL-2.0
/*
 * What an expiry does to the rest of the system: it holds up other callbacks,
 * wakes a task, or wakes an idle CPU.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/effects.h"

/* A callback without a known deadline counts as the cause of an idle exit this recent. */
#define IDLE_EXIT_NS		(100 * (s64)NSEC_PER_USEC)

struct effects_cpu {
	int			curr;
	struct timer_callback	recent[TIMER_NR_PRECEDING];
	/* One sleep of the CPU, up to the end of the wake-up */
	struct {
		bool			open;
		s64			entered, left, charged;
		struct timer_instance	*tick;
	} idle;
};

void timer_effects__init(struct timer_pairing *p)
{
	hashmap__init(&p->wakees, timer__hash_long, timer__equal_long, NULL);
}

/* @ev switches the task in, or is NULL if it has run unseen. */
static void stop_waiting(struct timer_pairing *p, int tid, const struct timer_event *ev)
{
	s64 running = ev ? ev->time : TIMER_UNKNOWN;
	struct timer_instance *inst;

	if (!hashmap__size(&p->wakees) || !hashmap__delete(&p->wakees, tid, NULL, &inst))
		return;

	/* It has moved unseen, and may even have run on a CPU that is not recorded. */
	if (ev && inst->queues[inst->nr_queues - 1].cpu != ev->cpu) {
		inst->queues[inst->nr_queues - 1].cpu = -1;
		if (p->notes.some_cpus)
			running = TIMER_UNKNOWN;
	}

	if (running >= inst->waking && !timer_loss__since(&p->loss, inst->ended)) {
		inst->running = running;
		inst->wake = running - inst->waking;
	}
	timer_instance__put(p, inst);
}

static void enqueue(struct timer_instance *inst, int cpu, s64 time)
{
	/* With no room left, two waits become one on an unknown CPU. */
	if (inst->nr_queues == TIMER_NR_QUEUES)
		inst->queues[--inst->nr_queues - 1].cpu = -1;
	inst->queues[inst->nr_queues++] = (struct timer_queue) { time, cpu };
}

static void waking(struct timer_pairing *p, const struct timer_event *ev,
		   struct timer_instance *inst)
{
	int tid = ev->task;

	/* It is woken again, so it has run, and we did not see that. */
	stop_waiting(p, tid, NULL);

	if (!inst || inst->wakee_tid != -1 || timer_loss__since(&p->loss, inst->ended))
		return;
	inst->wakee_tid = tid;
	inst->wakee = timer_names__task(&p->names, tid);

	/* A task that has not left its CPU yet need not be switched in at all. */
	for (int i = 0; i < p->nr_effects; i++) {
		if (p->effects[i].curr == tid)
			return;
	}
	inst->waking = ev->time;
	inst->wakee_prio = ev->has & TIMER_HAS_PRIO ? ev->prio : TIMER_NO_PRIO;
	enqueue(inst, ev->has & TIMER_HAS_TARGET ? ev->target_cpu : -1, ev->time);
	inst->refs++;
	timer__need_memory(!hashmap__add(&p->wakees, tid, inst));
}

static void migrate(struct timer_pairing *p, const struct timer_event *ev)
{
	struct timer_instance *inst;

	if (!timer_notes__has_cpu(&p->notes, ev->target_cpu))
		stop_waiting(p, ev->task, NULL);
	else if (hashmap__find(&p->wakees, (int)ev->task, &inst))
		enqueue(inst, ev->target_cpu, ev->time);
}

static void release_tick(struct timer_pairing *p, struct effects_cpu *cpu)
{
	if (cpu->idle.tick)
		timer_instance__put(p, cpu->idle.tick);
	cpu->idle.tick = NULL;
}

static void begin_sleep(struct timer_pairing *p, struct effects_cpu *cpu, s64 time)
{
	release_tick(p, cpu);
	cpu->idle.open = true;
	cpu->idle.entered = time;
	cpu->idle.left = 0;
	cpu->idle.charged = 0;
}

/*
 * Depending on the idle driver, the interrupt is handled before or after the
 * idle exit is traced. Either way, only a timer that was due by then can be its
 * cause.
 */
static bool caused_exit(const struct effects_cpu *cpu, const struct timer_instance *inst)
{
	s64 left = cpu->idle.left ?: inst->ended;

	if (inst->class == TIMER_CLASS_DEFERRABLE)
		return false;
	if (inst->deadline == TIMER_UNKNOWN)
		return inst->ended - left < IDLE_EXIT_NS;
	return inst->deadline <= left;
}

static void charge_idle_exit(struct timer_pairing *p, struct timer_instance *inst,
			     const struct timer_event *ev)
{
	struct effects_cpu *cpu = &p->effects[ev->cpu];
	struct timer_instance *tick;
	s64 woke;

	/* Without power:cpu_idle, take each timer interrupt of the idle task for one. */
	if (!timer_pairing__has(p, TIMER_EV_IDLE) && !ev->tid && ev->ctx == TIMER_CTX_HARD &&
	    ev->time - max_t(s64, inst->queued, 0) > cpu->recent[0].exited)
		begin_sleep(p, cpu, TIMER_UNKNOWN);
	if (!cpu->idle.open)
		return;

	/* Soft callbacks can run in a thread, and still be part of this wake-up. */
	woke = cpu->idle.charged ?: cpu->idle.left;
	if ((ev->tid && (ev->ctx == TIMER_CTX_HARD || inst->deadline == TIMER_UNKNOWN ||
			 inst->deadline > woke)) ||
	    timer_loss__since(&p->loss, max(cpu->idle.entered, cpu->recent[0].exited))) {
		release_tick(p, cpu);
		cpu->idle.open = false;
		return;
	}

	tick = cpu->idle.tick;
	if (!cpu->idle.charged && caused_exit(cpu, inst)) {
		cpu->idle.charged = ev->time;
		inst->woke_cpu = true;
		if (cpu->idle.entered != TIMER_UNKNOWN)
			inst->idle = (cpu->idle.left ?: ev->time) - cpu->idle.entered;
		if (inst->func && inst->func->kind == TIMER_FUNC_TICK) {
			cpu->idle.tick = inst;
			inst->refs++;
		}
	} else if (tick && ev->wheel && inst->class != TIMER_CLASS_DEFERRABLE) {
		/* An idle CPU takes a tick for the sake of the wheel's next timer. */
		inst->woke_cpu = true;
		inst->idle = tick->idle;
		tick->woke_cpu = false;
		tick->idle = TIMER_UNKNOWN;
		release_tick(p, cpu);
	} else {
		inst->piggybacked = true;
	}
}

void timer_effects__entry(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev)
{
	const struct effects_cpu *cpu = &p->effects[ev->cpu];

	inst->interrupted = timer_names__task(&p->names, ev->tid);
	for (int i = 0; inst->late > 0 && i < TIMER_NR_PRECEDING; i++) {
		if (cpu->recent[i].exited <= ev->time - inst->late)
			break;
		inst->preceding[i] = cpu->recent[i];
	}
	charge_idle_exit(p, inst, ev);
}

void timer_effects__exit(struct timer_pairing *p, const struct timer_instance *inst)
{
	struct timer_callback *recent = p->effects[inst->cpu].recent;

	memmove(recent + 1, recent, (TIMER_NR_PRECEDING - 1) * sizeof(*recent));
	recent->function = inst->func ? (inst->work ?: inst->func)->name : NULL;
	recent->run = inst->run;
	recent->exited = inst->exited;
}

/* Gets every event first. @running is the callback in which it happened, or NULL. */
void timer_effects__event(struct timer_pairing *p, const struct timer_event *ev,
			  struct timer_instance *running)
{
	struct effects_cpu *cpu;

	while (ev->cpu >= p->nr_effects) {
		p->effects = timer__resize(p->effects, p->nr_effects + 1, sizeof(*cpu));
		memset(&p->effects[p->nr_effects++], 0, sizeof(*cpu));
	}
	cpu = &p->effects[ev->cpu];
	cpu->curr = ev->tid;

	if (ev->kind == TIMER_EV_WAKING) {
		waking(p, ev, running);
	} else if (ev->kind == TIMER_EV_SWITCH) {
		stop_waiting(p, ev->prev_task, NULL);
		stop_waiting(p, ev->task, ev);
		cpu->curr = ev->task;
	} else if (ev->kind == TIMER_EV_MIGRATE) {
		migrate(p, ev);
	} else if (ev->kind == TIMER_EV_IDLE) {
		if (timer_event__is_idle_exit(ev))
			cpu->idle.left = ev->time;
		else
			begin_sleep(p, cpu, ev->time);
	}
}

void timer_effects__finish(struct timer_pairing *p)
{
	struct hashmap_entry *entry;
	size_t bucket;

	for (int i = 0; i < p->nr_effects; i++)
		release_tick(p, &p->effects[i]);
	hashmap__for_each_entry(&p->wakees, entry, bucket)
		timer_instance__put(p, entry->pvalue);
	hashmap__clear(&p->wakees);
	zfree(&p->effects);
	p->nr_effects = 0;
}
