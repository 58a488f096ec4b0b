/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM bench

#if !defined(_BENCH_FORMAT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _BENCH_FORMAT_H

#include <linux/tracepoint.h>

TRACE_EVENT(bench_format,
	    TP_PROTO(struct va_format *vaf),
	    TP_ARGS(vaf),
	    TP_STRUCT__entry(__vstring(msg, vaf->fmt, vaf->va)),
	    TP_fast_assign(__assign_vstr(msg, vaf->fmt, vaf->va);),
	    TP_printk("%s", __get_str(msg))
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE bench_format
#include <trace/define_trace.h>
