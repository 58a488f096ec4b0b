// SPDX-License-Identifier: GPL-2.0
/*
 * The code that armed a timer. Its site is the innermost function of the program
 * that is not the C library's.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/srcline.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "timer/alloc.h"
#include "timer/site.h"
#include "timer/stack.h"

#define NAME_SIZE	256

static const char * const libraries[] = {
	"libc.so*", "libc-[0-9]*", "libpthread[.-]*", "librt[.-]*", "ld-*.so*", "libstdc++.so*",
	"libc++.so*", "?vdso?", NULL
};

/* What a static program or a C++ header has of those, less any leading underscores */
static const char * const library_functions[] = {
	"GI_*", "libc_*", "syscall", "*syscall_cancel*", "syscall_cp*", "cp_begin", "sleep",
	"usleep", "nanosleep*", "clock_nanosleep*", "thrd_sleep", "poll", "ppoll", "select",
	"pselect", "epoll_wait", "epoll_pwait*", "timerfd_settime*", "timer_settime*", "setitimer",
	"alarm", "ualarm", "read", "sigtimedwait", "futex_abstimed_wait*", "futex_lock_pi*",
	"do_futex_wait*", "new_sem_wait_slow*", "sem_timedwait*", "sem_clockwait*",
	"pthread_*timed*", "pthread_*clock*", "pthread_cond_wait*", "timedwait*", "gthread_*",
	"std::*", NULL
};

static const char * const tracing[] = { "*perf_trace_*", "__traceiter_*", "trace_*", NULL };
static const char * const softirq_entries[] = { "handle_softirqs", "__do_softirq", NULL };

/* The innermost first */
struct frames {
	const char	*names[2 * TIMER_MAX_FRAMES];
	size_t		nr;
};

static void add_frame(struct frames *frames, const char *name)
{
	if (frames->nr < ARRAY_SIZE(frames->names))
		frames->names[frames->nr++] = name ?: "[unknown]";
}

/* What an interrupt has interrupted is a bystander. */
static void add_kernel_frames(struct frames *frames, struct timer_names *names,
			      const struct timer_event *ev)
{
	struct timer_stack stack;
	int end;

	timer_stack__resolve(&stack, names, ev->callchain);
	end = timer_stack__find(&stack, 0, ev->ctx == TIMER_CTX_SOFT ? softirq_entries :
								       timer_interrupt_entries);
	for (int i = timer_stack__skip(&stack, 0, tracing); i < min(end + 1, stack.nr); i++)
		add_frame(frames, stack.frames[i]);
}

static bool is_library(const struct callchain_cursor_node *node)
{
	const char *name = node->ms.sym ? node->ms.sym->name : "";

	return timer__matches(dso__short_name(map__dso(node->ms.map)), libraries) ||
	       timer__matches(name + strspn(name, "_"), library_functions);
}

static const char *function_name(struct timer_names *names,
				 const struct callchain_cursor_node *node)
{
	char name[NAME_SIZE];

	if (node->ms.sym)
		return node->ms.sym->name;
	snprintf(name, sizeof(name), "%s+%#" PRIx64, dso__short_name(map__dso(node->ms.map)),
		 map__map_ip(node->ms.map, node->ip));
	return timer_names__intern(names, name);
}

/* NULL if the program has no line numbers */
static const char *source_line(const struct callchain_cursor_node *node)
{
	struct dso *dso = map__dso(node->ms.map);
	u64 addr = map__rip_2objdump(node->ms.map, map__map_ip(node->ms.map, node->ip));
	const char *line = node->srcline ?: srcline__tree_find(dso__srclines(dso), addr);

	if (!line) {
		line = get_srcline(dso, addr, node->ms.sym, /*show_sym=*/false, /*show_addr=*/false,
				   node->ip);
		srcline__tree_insert(dso__srclines(dso), addr, (char *)line);
	}
	return line && *line != '?' && *line != ':' && strchr(line, ':') ? line : NULL;
}

static const char *describe_site(struct timer_names *names,
				 const struct callchain_cursor_node *node)
{
	const char *function = function_name(names, node), *line = source_line(node);
	char site[2 * NAME_SIZE];

	if (!line)
		return timer_names__intern(names, function);
	snprintf(site, sizeof(site), "%.*s (%s)", NAME_SIZE, function, line);
	return timer_names__intern(names, site);
}

/* Have perf resolve the user's part alone, as the recording's symbols are not perf's. */
static int resolve_user(struct timer_names *names, struct callchain_cursor *cursor,
			struct perf_sample *sample)
{
	struct thread *thread = machine__findnew_thread(names->machine, sample->pid, sample->tid);
	struct ip_callchain *whole = sample->callchain;
	struct ip_callchain *user = timer__zalloc((whole->nr + 1) * sizeof(u64));
	int err;

	/* All but the first are return addresses, which can be on the line after the call. */
	for (u64 i = 0; i < whole->nr; i++) {
		if (user->nr || whole->ips[i] == PERF_CONTEXT_USER) {
			user->ips[user->nr] = whole->ips[i] - (user->nr > 1);
			user->nr++;
		}
	}
	callchain_param.order = ORDER_CALLEE;
	sample->callchain = user;
	err = thread ? thread__resolve_callchain(thread, cursor, sample, NULL, NULL,
						 TIMER_MAX_FRAMES) : -ENOMEM;
	sample->callchain = whole;
	free(user);
	thread__put(thread);
	callchain_cursor_commit(cursor);
	return err;
}

/* Returns the site. */
static const char *add_user_frames(struct frames *frames, struct timer_names *names,
				   struct perf_sample *sample)
{
	struct callchain_cursor *cursor = timer__checked(get_tls_callchain_cursor());
	bool unwound = sample->evsel->core.attr.sample_type & PERF_SAMPLE_STACK_USER;
	const struct callchain_cursor_node *node;
	const char *site = NULL;

	if (resolve_user(names, cursor, sample) || !cursor->nr)
		return NULL;

	/* Past an address that is not mapped, the chain is not to be trusted. */
	for (; (node = callchain_cursor_current(cursor)) && node->ms.map;
	     callchain_cursor_advance(cursor)) {
		add_frame(frames, function_name(names, node));
		if (!site && !is_library(node))
			site = describe_site(names, node);
	}
	names->siteless += !site;
	names->sites_by_fp += site && !unwound;
	return site;
}

/* The outermost first, as flame graphs want it */
static const char *fold(struct timer_names *names, const struct frames *frames)
{
	struct strbuf line = STRBUF_INIT;
	const char *folded;

	for (size_t i = frames->nr; i--;) {
		size_t start = line.len;

		timer__need_memory(strbuf_addstr(&line, frames->names[i]) >= 0);
		strreplace(line.buf + start, ';', ':');
		timer__need_memory(!i || strbuf_addch(&line, ';') >= 0);
	}
	folded = line.len ? timer_names__intern(names, line.buf) : NULL;
	strbuf_release(&line);
	return folded;
}

/* @by_task: the current task has armed the timer, and was not merely interrupted. */
void timer_site__find(struct timer_names *names, const struct timer_event *ev, bool by_task,
		      const char **site, const char **stack)
{
	struct frames frames = { .nr = 0 };

	*site = NULL;
	*stack = NULL;
	if (!names->find_sites || !ev->callchain)
		return;

	add_kernel_frames(&frames, names, ev);
	if (by_task && ev->tid > 0)
		*site = add_user_frames(&frames, names, ev->sample);
	*stack = fold(names, &frames);
}
