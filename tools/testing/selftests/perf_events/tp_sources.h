/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One trace event of each kind that reaches perf by a path of its own, how to
 * hit it, and what its record must then contain.
 */
#ifndef TP_SOURCES_H
#define TP_SOURCES_H

#include <sys/wait.h>

#include "lib/kprobe.h"

#define TP_KEYS		8
#define TP_KEY_BASE	8	/* no valid mode of faccessat() is this high */
#define TP_MAX_FIELDS	4
#define TP_MAX_STRINGS	2

#define TP_SOURCE_KPROBE_ARGS	"option=$arg1:s32 key=$arg2:u8 noise=$arg3:u64 " \
				"text=+0($arg4):ustring"

struct tp_payload {
	/* Chosen by the test. Filters look at the key. */
	unsigned int key;		/* from TP_KEY_BASE, one of TP_KEYS */
	unsigned long noise;
	char text[48];			/* not empty */

	/* Set by fire(): the values of the source's fields. */
	__u64 values[TP_MAX_FIELDS];
};

struct tp_source {
	const char *name;
	void (*fire)(struct tp_payload *p);
	const char *fields[TP_MAX_FIELDS];
	const char *strings[TP_MAX_STRINGS];	/* each holds the text */
	const char *last;	/* the field that ends the fixed part */
	const char *key;	/* the field that holds the key, if any */
	const char *ours;	/* a filter that rejects the hits of other programs */
	bool always_filter;	/* the test's own tasks cause other hits */
	bool user_regs;		/* the hit has the registers of user space */
	bool global_pids;	/* the fields are pids of the initial namespace */
	bool slow;		/* a hit is a lot of work */
	bool trap;		/* the context depends on how the probe is armed */
	bool native_only;	/* the kernel does not hit it for a compat task */
};

/* sizeof(long) in the kernel, which is 8 under a compat task too. */
static inline unsigned int tp_kernel_long(void)
{
	return tp_field(TP_PRCTL, "arg2").size;
}

static inline void tp_fire_prctl(struct tp_payload *p)
{
	p->values[0] = TP_PRCTL_OPTION;
	p->values[1] = p->key;
	p->values[2] = p->noise;
	p->values[3] = (unsigned long)p->text;
	tp_prctl(p->key, p->noise, (unsigned long)p->text, 0);
}

/* An unaligned address makes mincore() fail at once. */
static inline void tp_fire_mincore(struct tp_payload *p)
{
	p->values[0] = __NR_mincore;
	p->values[1] = p->noise | 1;
	p->values[2] = p->key;
	syscall(__NR_mincore, p->noise | 1, (unsigned long)p->key, NULL);
}

static inline void tp_fire_mincore_exit(struct tp_payload *p)
{
	tp_fire_mincore(p);
	p->values[1] = (unsigned long)-EINVAL;
}

static inline void tp_fire_faccessat(struct tp_payload *p)
{
	p->values[0] = __NR_faccessat;
	p->values[1] = (unsigned long)p->text;
	p->values[2] = p->key;
	syscall(__NR_faccessat, AT_FDCWD, p->text, (unsigned long)p->key);
}

static inline void tp_fire_fork(struct tp_payload *p)
{
	pid_t pid;

	p->text[15] = '\0';
	tp_must(prctl(PR_SET_NAME, p->text));
	pid = vfork();
	if (!pid)
		_exit(0);
	tp_must(waitpid(tp_must(pid), NULL, 0));
	p->values[0] = syscall(__NR_gettid);
	p->values[1] = pid;
}

#define __TP_STR(x)	#x
#define TP_STR(x)	__TP_STR(x)

/* Every text starts with this, so that the forks of others can be told apart. */
#define TP_TEXT_MARK	"="

static const struct tp_source tp_source_fixed = {
	.name		= TP_PRCTL,
	.fire		= tp_fire_prctl,
	.fields		= { "option", "arg2", "arg3", "arg4" },
	.last		= "arg5",
	.key		= "arg2",
};

static const struct tp_source tp_source_strings = {
	.name		= "sched/sched_process_fork",
	.fire		= tp_fire_fork,
	.fields		= { "parent_pid", "child_pid" },
	.strings	= { "parent_comm", "child_comm" },
	.last		= "child_pid",
	.ours		= "parent_comm ~ \"" TP_TEXT_MARK "*\"",
	.global_pids	= true,
	.slow		= true,
};

static const struct tp_source tp_source_raw_syscall = {
	.name		= "raw_syscalls/sys_enter",
	.fire		= tp_fire_mincore,
	.fields		= { "id", "args" },
	.last		= "args",
	.ours		= "id == " TP_STR(__NR_mincore),
	.always_filter	= true,
};

static const struct tp_source tp_source_syscall_enter = {
	.name		= "syscalls/sys_enter_mincore",
	.fire		= tp_fire_mincore,
	.fields		= { "__syscall_nr", "start", "len" },
	.last		= "vec",
	.key		= "len",
	.user_regs	= true,
	.native_only	= true,
};

static const struct tp_source tp_source_syscall_exit = {
	.name		= "syscalls/sys_exit_mincore",
	.fire		= tp_fire_mincore_exit,
	.fields		= { "__syscall_nr", "ret" },
	.last		= "ret",
	.user_regs	= true,
	.native_only	= true,
};

static const struct tp_source tp_source_syscall_string = {
	.name		= "syscalls/sys_enter_faccessat",
	.fire		= tp_fire_faccessat,
	.fields		= { "__syscall_nr", "filename", "mode" },
	.strings	= { "__filename_val" },
	.last		= "__filename_val",
	.key		= "mode",
	.ours		= "mode >= " TP_STR(TP_KEY_BASE),
	.user_regs	= true,
	.native_only	= true,
};

static const struct tp_source tp_source_kprobe = {
	.name		= TP_KPROBE,
	.fire		= tp_fire_prctl,
	.fields		= { "option", "key", "noise" },
	.strings	= { "text" },
	.last		= "text",
	.key		= "key",
	.ours		= "option == " TP_STR(TP_PRCTL_OPTION),
	.trap		= true,
};

#endif /* TP_SOURCES_H */
