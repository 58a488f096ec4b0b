/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM single_eval

#if !defined(SINGLE_EVAL_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define SINGLE_EVAL_EVENTS_H

#include <linux/tracepoint.h>

/* struct hit in consumer.h has the same layout. Nothing writes to "unset". */
TRACE_EVENT(hit,
	    TP_PROTO(const struct hit *hit),
	    TP_ARGS(hit),
	    TP_STRUCT__entry(__field(u8, context)
			     __field(u64, seq)
			     __field(u32, evaluation)
			     __array(u8, unset, 12)
			     __string(text, hit->text)
			     __dynamic_array(u8, bytes, hit->bytes)),
	    TP_fast_assign(__entry->context = hit->context;
			   __entry->seq = hit->seq;
			   __entry->evaluation = evaluate(hit);
			   __assign_str(text);
			   fill_bytes(__get_dynamic_array(bytes), hit);),
	    TP_printk("seq=%llu evaluation=%u text=%s",
		      __entry->seq, __entry->evaluation, __get_str(text))
);

TRACE_EVENT(dirt,
	    TP_PROTO(u8 value),
	    TP_ARGS(value),
	    TP_STRUCT__entry(__array(u8, dirt, 256)),
	    TP_fast_assign(memset(__entry->dirt, value, sizeof(__entry->dirt));),
	    TP_printk("%#x", __entry->dirt[0])
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE single_eval_events
#include <trace/define_trace.h>
