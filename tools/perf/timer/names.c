// SPDX-License-Identifier: GPL-2.0
/* Names for tasks and kernel functions, and what a callback's name implies. */
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "util/dso.h"
#include "util/env.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/string2.h"
#include "util/symbol.h"
#include "timer/alloc.h"
#include "timer/names.h"

static const struct {
	const char		*name;
	enum timer_func_kind	kind;
} known_funcs[] = {
	{ "tick_nohz_handler",			TIMER_FUNC_TICK },
	{ "tick_nohz_highres_handler",		TIMER_FUNC_TICK },
	{ "tick_sched_timer",			TIMER_FUNC_TICK },
	{ "hrtick",				TIMER_FUNC_SCHED },
	{ "dl_task_timer",			TIMER_FUNC_SCHED },
	{ "inactive_task_timer",		TIMER_FUNC_SCHED },
	{ "sched_rt_period_timer",		TIMER_FUNC_SCHED },
	{ "sched_cfs_period_timer",		TIMER_FUNC_SCHED },
	{ "sched_cfs_slack_timer",		TIMER_FUNC_SCHED },
	{ "delayed_work_timer_fn",		TIMER_FUNC_WORK },
	{ "kthread_delayed_work_timer_fn",	TIMER_FUNC_WORK },
	{ "timerfd_tmrproc",			TIMER_FUNC_PERIODIC },
	{ "posix_timer_fn",			TIMER_FUNC_PERIODIC },
	{ "alarmtimer_fired",			TIMER_FUNC_PERIODIC },
	{ "it_real_fn",				TIMER_FUNC_ITIMER },
};

/* The frames between a tracepoint and the code that wanted a timer. */
static const char * const timer_api[] = {
	"*perf_trace_*", "__traceiter_*", "trace_*", "enqueue_timer*", "enqueue_hrtimer*",
	"internal_add_timer*", "*mod_timer*", "add_timer*", "timer_reduce", "*hrtimer_start*",
	"hrtimer_sleeper_start_expires", "remove_and_enqueue_same_base*", "*_delayed_work",
	"*_delayed_work_on", "sk_reset_timer", "schedule_timeout*", "schedule_hrtimeout*",
};

size_t timer__hash_long(long key, void *ctx __maybe_unused)
{
	return key;
}

bool timer__equal_long(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

size_t timer__hash_u64(long key, void *ctx __maybe_unused)
{
	return *(const u64 *)key;
}

bool timer__equal_u64(long a, long b, void *ctx __maybe_unused)
{
	return *(const u64 *)a == *(const u64 *)b;
}

static size_t hash_string(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_string(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

void timer_names__init(struct timer_names *names)
{
	memset(names, 0, sizeof(*names));
	hashmap__init(&names->strings, hash_string, equal_string, NULL);
	hashmap__init(&names->tasks, timer__hash_long, timer__equal_long, NULL);
	hashmap__init(&names->local_tids, timer__hash_long, timer__equal_long, NULL);
	hashmap__init(&names->cgroups, timer__hash_long, timer__equal_long, NULL);
	hashmap__init(&names->funcs, timer__hash_u64, timer__equal_u64, NULL);
}

static void free_values(struct hashmap *map)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(map, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(map);
}

void timer_names__exit(struct timer_names *names)
{
	free_values(&names->tasks);
	hashmap__clear(&names->local_tids);
	hashmap__clear(&names->cgroups);
	free_values(&names->funcs);
	timer_symbols__exit(&names->symbols);
	timer_symbols__exit(&names->modules);
	free_values(&names->strings);
}

const char *timer_names__intern(struct timer_names *names, const char *name)
{
	char *copy;

	if (!hashmap__find(&names->strings, name, &copy)) {
		copy = timer__checked(strdup(name));
		timer__need_memory(!hashmap__add(&names->strings, copy, copy));
	}
	return copy;
}

static struct timer_task *find_task(struct timer_names *names, int tid)
{
	struct timer_task *task = NULL;

	hashmap__find(&names->tasks, tid, &task);
	return task;
}

struct timer_task *timer_names__get_task(struct timer_names *names, int tid)
{
	struct timer_task *task = find_task(names, tid);

	if (!task) {
		task = timer__zalloc(sizeof(*task));
		timer__need_memory(!hashmap__add(&names->tasks, tid, task));
	}
	return task;
}

void timer_names__exit_task(struct timer_names *names, int tid)
{
	int *oldest = &names->exited[names->nr_exited++ % TIMER_NR_EXITED];
	struct timer_task *task = find_task(names, *oldest);

	if (task && task->exited) {
		hashmap__delete(&names->tasks, *oldest, NULL, NULL);
		free(task);
	}
	*oldest = tid;
	if (tid)
		timer_names__get_task(names, tid)->exited = true;
}

bool timer_names__in_command(struct timer_names *names, int tid)
{
	const struct timer_task *task = find_task(names, tid);

	return task && task->in_command;
}

/* A NULL @comm forgets the name. */
void timer_names__set_task(struct timer_names *names, int tid, const char *comm)
{
	timer_names__get_task(names, tid)->comm = comm ? timer_names__intern(names, comm) : NULL;
}

const char *timer_names__task(struct timer_names *names, int tid)
{
	const struct timer_task *task = tid ? find_task(names, tid) : NULL;

	if (task && task->comm)
		return task->comm;
	return !tid ? "[idle]" : tid < -1 ? "[outside]" : NULL;
}

void timer_names__set_cgroup(struct timer_names *names, u64 id, const char *path)
{
	path = timer_names__intern(names, path);
	timer__need_memory(!hashmap__set(&names->cgroups, (long)id, path, NULL, NULL));
}

/* A cgroup that the recorder could not see has only its number. */
const char *timer_names__cgroup(struct timer_names *names, u64 id)
{
	const char *path = NULL;
	char number[24];

	if (!id || hashmap__find(&names->cgroups, (long)id, &path))
		return path;
	snprintf(number, sizeof(number), "#%" PRIu64, id);
	return timer_names__intern(names, number);
}

/* Symbols that the user gives override those in the recording. */
static bool uses_own_symbols(const struct timer_names *names)
{
	return names->symbols.nr && !symbol_conf.kallsyms_name && !symbol_conf.vmlinux_name;
}

static const char *function_at(const struct timer_symbols *symbols, u64 addr)
{
	/* On 32-bit Arm, the lowest bit of a pointer chooses the instruction set. */
	const struct timer_symbol *symbol = timer_symbols__find(symbols, addr);

	return symbol && (symbol->addr | 1) == (addr | 1) ? symbol->name : NULL;
}

static bool is_running_release(const struct timer_names *names)
{
	const char *release = names->machine->env->os_release;
	struct utsname uts;

	return !release || (!uname(&uts) && !strcmp(release, uts.release));
}

/* Without a build ID to check, perf would take this machine's symbols for any kernel's. */
static bool has_symbols(const struct timer_names *names)
{
	struct map *map = machine__kernel_map(names->machine);

	return map && (symbol_conf.kallsyms_name || symbol_conf.vmlinux_name ||
		       dso__has_build_id(map__dso(map)) || is_running_release(names));
}

/*
 * A module that was loaded during the recording has no map in the file. Look it
 * up in kallsyms, provided that those are from the same boot.
 */
static const char *late_module_func(struct timer_names *names, u64 addr)
{
	const char *file = symbol_conf.kallsyms_name ?: "/proc/kallsyms";
	struct map *map = machine__kernel_map(names->machine);
	const struct ref_reloc_sym *ref = map ? map__kmap(map)->ref_reloc_sym : NULL;
	u64 start;

	if (!names->modules_read && ref && ref->addr &&
	    (symbol_conf.kallsyms_name || is_running_release(names)) &&
	    !kallsyms__get_function_start(file, ref->name, &start) && start == ref->addr)
		timer_symbols__read(&names->modules, file);
	names->modules_read = true;

	return function_at(&names->modules, addr);
}

static const char *resolve_callback(struct timer_names *names, u64 addr)
{
	struct map *map = NULL;
	struct symbol *sym;
	bool exact;

	if (uses_own_symbols(names))
		return function_at(&names->symbols, addr);
	if (!has_symbols(names))
		return NULL;

	/* A callback in the middle of a function means another kernel's symbols. */
	sym = machine__find_kernel_symbol(names->machine, addr, &map);
	exact = sym && (map__map_ip(map, addr) | 1) == (sym->start | 1);
	map__put(map);
	return exact ? sym->name : late_module_func(names, addr);
}

/* NULL for a NULL function pointer. */
struct timer_func *timer_names__func(struct timer_names *names, u64 addr)
{
	struct timer_func *func = NULL;
	const char *name;
	char hex[24];

	if (!addr || hashmap__find(&names->funcs, &addr, &func))
		return func;

	name = resolve_callback(names, addr);
	snprintf(hex, sizeof(hex), "%#" PRIx64, addr);
	func = timer__zalloc(sizeof(*func));
	func->addr = addr;
	func->name = timer_names__intern(names, name ?: hex);
	timer__need_memory(!hashmap__add(&names->funcs, &func->addr, func));
	if (!name) {
		func->kind = TIMER_FUNC_NAMELESS;
		names->nameless++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known_funcs); i++) {
		if (!strcmp(func->name, known_funcs[i].name))
			func->kind = known_funcs[i].kind;
	}
	return func;
}

/* The kernel function that holds @addr, or NULL. The name is not interned. */
const char *timer_names__symbol(struct timer_names *names, u64 addr)
{
	const struct timer_symbol *own;
	const struct symbol *sym;

	if (uses_own_symbols(names)) {
		own = timer_symbols__find(&names->symbols, addr);
		return own ? own->name : NULL;
	}
	sym = has_symbols(names) ? machine__find_kernel_symbol(names->machine, addr, NULL) : NULL;
	return sym ? sym->name : NULL;
}

static bool is_timer_api(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(timer_api); i++) {
		if (strglobmatch(name, timer_api[i]))
			return true;
	}
	return false;
}

/* The innermost kernel function in @chain that is not part of the timer API. */
const char *timer_names__caller(struct timer_names *names, const struct ip_callchain *chain)
{
	for (u64 i = 0; i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		const char *name;

		if (chain->ips[i] >= PERF_CONTEXT_MAX)
			continue;
		name = timer_names__symbol(names, chain->ips[i]);
		if (!name)
			break;
		if (!is_timer_api(name))
			return timer_names__intern(names, name);
	}
	return NULL;
}
