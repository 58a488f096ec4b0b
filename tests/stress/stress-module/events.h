/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM STRESS_SYSTEM

#if !defined(STRESS_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define STRESS_EVENTS_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(numbered,
		    TP_PROTO(struct task_struct *target, u32 owner, u32 seq),
		    TP_ARGS(__perf_task(target), owner, seq),
		    TP_STRUCT__entry(__field(u32, owner)
				     __field(u32, seq)
				     __array(u8, digits, 2)
				     __string(text, text_of(seq))),
		    TP_fast_assign(__entry->owner = owner;
				   __entry->seq = seq;
				   __entry->digits[0] = digit_of(seq, 0);
				   __entry->digits[1] = digit_of(seq, 1);
				   __assign_str(text);),
		    TP_printk("seq=%u owner=%u text=%s",
			      __entry->seq, __entry->owner, __get_str(text))
);

DEFINE_EVENT(numbered, hit,
	     TP_PROTO(struct task_struct *target, u32 owner, u32 seq),
	     TP_ARGS(target, owner, seq)
);

DEFINE_EVENT(numbered, veiled,
	     TP_PROTO(struct task_struct *target, u32 owner, u32 seq),
	     TP_ARGS(target, owner, seq)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
