/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that sleeps until it is woken, runs a job and sleeps again. It
 * takes no sleeping lock on the way, so one tp_wake() is exactly one wake-up.
 *
 * That calls for a futex, whose waker holds no lock. On PREEMPT_RT the reader
 * of a pipe or an eventfd can block again, on the lock of the wait queue.
 */
#ifndef TP_SLEEPER_H
#define TP_SLEEPER_H

#include <signal.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/futex.h>

#include "system.h"

/* Shared between the processes. */
struct tp_sleeper {
	pid_t pid;
	unsigned int asked, done;
	void (*job)(void *arg);
	void *arg;
};

static inline void *tp_shared(size_t size)
{
	void *p = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (p == MAP_FAILED)
		tp_die("mmap: %m");
	return p;
}

static inline struct tp_sleeper *tp_sleeper_alloc(void)
{
	return tp_shared(sizeof(struct tp_sleeper));
}

/* Takes a struct tp_sleeper, and can be the job of another one. */
static inline void tp_sleeper_fork(void *sleeper)
{
	struct tp_sleeper *s = sleeper;
	pid_t pid = tp_must(fork());

	if (pid) {
		s->pid = pid;
		return;
	}

	tp_must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	for (;;) {
		while (__atomic_load_n(&s->asked, __ATOMIC_ACQUIRE) == s->done) {
			if (syscall(__NR_futex, &s->asked, FUTEX_WAIT, s->done, NULL) &&
			    errno != EAGAIN && errno != EINTR)
				tp_die("futex: %m");
		}
		if (s->job)
			s->job(s->arg);
		__atomic_add_fetch(&s->done, 1, __ATOMIC_RELEASE);
	}
}

/*
 * Wait until the job is done and the process has left its CPU. The naps grow:
 * on a slow machine, a real-time caller would otherwise leave it no time to run.
 */
static inline void tp_wait_asleep(struct tp_sleeper *s)
{
	__u64 deadline = tp_now() + TP_PATIENCE;
	char path[64], state[256];
	useconds_t nap = 200;

	/* This file says "running" unless the task is blocked and switched out. */
	snprintf(path, sizeof(path), "/proc/%d/syscall", s->pid);
	while (__atomic_load_n(&s->done, __ATOMIC_ACQUIRE) != s->asked ||
	       tp_read_file(path, state, sizeof(state))[0] == 'r') {
		if (tp_now() > deadline)
			tp_die("process %d did not go back to sleep", s->pid);
		usleep(nap);
		nap += nap / 4;
	}
}

static inline void tp_wake_nowait(struct tp_sleeper *s)
{
	__atomic_add_fetch(&s->asked, 1, __ATOMIC_RELEASE);
	tp_must(syscall(__NR_futex, &s->asked, FUTEX_WAKE, 1));
}

static inline void tp_wake(struct tp_sleeper *s, int times)
{
	while (times--) {
		tp_wake_nowait(s);
		tp_wait_asleep(s);
	}
}

/* Wake the process once, to run @job. */
static inline void tp_run(struct tp_sleeper *s, void (*job)(void *), void *arg)
{
	s->job = job;
	s->arg = arg;
	tp_wake(s, 1);
	s->job = NULL;
}

/* Move a new sleeper to @cpu, and get its page faults out of the way. */
static inline void tp_sleeper_settle(struct tp_sleeper *s, int cpu)
{
	tp_pin(s->pid, cpu);
	tp_wake(s, 2);
}

static inline struct tp_sleeper *tp_sleeper_start(int cpu)
{
	struct tp_sleeper *s = tp_sleeper_alloc();

	tp_sleeper_fork(s);
	tp_sleeper_settle(s, cpu);
	return s;
}

#endif /* TP_SLEEPER_H */
