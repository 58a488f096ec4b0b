/* SPDX-License-Identifier: GPL-2.0 */
/* The calls between this directory and core.c. hit.h has the overview. */
#ifndef _KERNEL_EVENTS_TRACEPOINT_HOOKS_H
#define _KERNEL_EVENTS_TRACEPOINT_HOOKS_H

#include <linux/perf_event.h>

/* What core.c provides */

DECLARE_PER_CPU(struct task_struct *, perf_stand_in);

void perf_swevent_event(struct perf_event *event, u64 nr, struct perf_sample_data *data,
			struct pt_regs *regs);
void perf_swevent_sample_inactive(struct perf_event *event, u64 nr,
				  struct perf_sample_data *data, struct pt_regs *regs);

static __always_inline enum perf_event_state
__perf_effective_state(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (leader->state <= PERF_EVENT_STATE_OFF)
		return leader->state;

	return event->state;
}

/* What core.c calls */

#ifdef CONFIG_EVENT_TRACING
extern const struct attribute_group *perf_tp_attr_groups[];

void perf_tp_sample_setup(struct perf_event *event);
void perf_tp_lists_init(struct perf_event_context *ctx);
void perf_tp_lists_free(struct perf_event_context *ctx);
int perf_tp_lists_prepare(struct perf_event_context *ctx, struct perf_event *event);
void perf_tp_lists_enter(struct perf_event_context *ctx);
void perf_tp_lists_leave(struct perf_event_context *ctx);
void perf_tp_target_init(struct perf_event *event);
void perf_tp_target_exit(struct perf_event *event);
void perf_tp_target_add(struct perf_event *event, struct perf_event_context *ctx);
void perf_tp_target_del(struct perf_event *event, struct perf_event_context *ctx);
u64 perf_tp_missed(struct perf_event *event);
void perf_tp_missed_reset(struct perf_event *event);
void perf_tp_missed_show(struct seq_file *m, struct perf_event *event);

static inline int perf_tp_lists_cpu(struct perf_event_context *ctx)
{
	return READ_ONCE(ctx->tp_cpu);
}
#else
static inline void perf_tp_sample_setup(struct perf_event *event) { }
static inline void perf_tp_lists_init(struct perf_event_context *ctx) { }
static inline void perf_tp_lists_free(struct perf_event_context *ctx) { }
static inline int perf_tp_lists_prepare(struct perf_event_context *ctx,
					struct perf_event *event) { return 0; }
static inline void perf_tp_lists_enter(struct perf_event_context *ctx) { }
static inline void perf_tp_lists_leave(struct perf_event_context *ctx) { }
static inline int perf_tp_lists_cpu(struct perf_event_context *ctx) { return -1; }
static inline void perf_tp_target_add(struct perf_event *event,
				      struct perf_event_context *ctx) { }
static inline void perf_tp_target_del(struct perf_event *event,
				      struct perf_event_context *ctx) { }
static inline u64 perf_tp_missed(struct perf_event *event) { return 0; }
static inline void perf_tp_missed_reset(struct perf_event *event) { }
static inline void perf_tp_missed_show(struct seq_file *m, struct perf_event *event) { }
#endif

#endif /* _KERNEL_EVENTS_TRACEPOINT_HOOKS_H */
