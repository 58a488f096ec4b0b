/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM perf_test

#if !defined(_PERF_TEST_EVENT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _PERF_TEST_EVENT_H

#include <linux/tracepoint.h>

TRACE_EVENT(perf_test_hit,
	    TP_PROTO(int value),
	    TP_ARGS(value),
	    TP_STRUCT__entry(__field(int, value)),
	    TP_fast_assign(__entry->value = value;),
	    TP_printk("value=%d", __entry->value)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE perf_test_event
#include <trace/define_trace.h>
