// SPDX-License-Identifier: GPL-2.0
/* A tracer that is killed as it closes a uprobe leaves nothing in other processes. */
#define _GNU_SOURCE

#include <signal.h>

#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/uprobe.h"

#define REF_CTR_SHIFT	32

static unsigned short semaphore = 1;

static void plain(void)
{
	asm volatile("");
}

#ifdef __x86_64__
/* At its first hit, the kernel turns a probe on this nop into a call. */
void optimized(void);
asm(".pushsection .text; .balign 16; optimized:\n"
	".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; ret; .popsection");
#endif

/* Returns a descriptor whose close sends SIGKILL to the caller. */
static int deadly_descriptor(void)
{
	int ends[2], reader;

	tp_must(pipe(ends));
	reader = tp_must(fcntl(ends[0], F_DUPFD, 500));
	close(ends[0]);
	tp_must(fcntl(reader, F_SETOWN, getpid()));
	tp_must(fcntl(reader, F_SETSIG, SIGKILL));
	tp_must(fcntl(reader, F_SETFL, O_ASYNC));
	return ends[1];
}

/* One system call releases all three, so the signal is pending for the event. */
static void open_and_die_closing(struct perf_event_attr attr)
{
	int fds[] = { deadly_descriptor(), tp_open(attr, -1, 0, -1), deadly_descriptor() };

	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		tp_must(dup2(fds[i], 400 + i));
		close(fds[i]);
	}
	raise(SIGSTOP);
	syscall(__NR_close_range, 400, 400 + ARRAY_SIZE(fds) - 1, 0);
	_exit(1);
}

static unsigned int text_of(void (*function)(void))
{
	unsigned int text;

	asm volatile("" : "+r" (function) : : "memory");
	memcpy(&text, function, sizeof(text));
	return text;
}

FIXTURE(killed) {};

FIXTURE_VARIANT(killed) {
	void (*function)(void);
	bool counted;
};

FIXTURE_VARIANT_ADD(killed, breakpoint) { plain };
FIXTURE_VARIANT_ADD(killed, semaphore) { plain, true };
#ifdef __x86_64__
FIXTURE_VARIANT_ADD(killed, optimized) { optimized, true };
#endif

FIXTURE_SETUP(killed)
{
	if (tp_uprobe_missing())
		SKIP(return, "%s", tp_uprobe_missing());
}

FIXTURE_TEARDOWN(killed)
{
}

TEST_F(killed, in_close)
{
	struct perf_event_attr attr = tp_uprobe_counter(variant->function);
	unsigned int original = text_of(variant->function);
	pid_t tracer;
	int status;

	if (variant->counted)
		attr.config = (__u64)tp_file_offset(&semaphore) << REF_CTR_SHIFT;

	tracer = tp_must(fork());
	if (!tracer)
		open_and_die_closing(attr);
	tp_must(waitpid(tracer, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));

	tp_call(variant->function);
	EXPECT_NE(original, text_of(variant->function));
	/* It is raised for each mapping of the instruction, and lld can make two. */
	EXPECT_EQ(variant->counted, __atomic_load_n(&semaphore, __ATOMIC_RELAXED) > 1);

	kill(tracer, SIGCONT);
	tp_must(waitpid(tracer, &status, 0));
	ASSERT_EQ(SIGKILL, WIFSIGNALED(status) ? WTERMSIG(status) : 0);

	EXPECT_EQ(original, text_of(variant->function));
	EXPECT_EQ(1, __atomic_load_n(&semaphore, __ATOMIC_RELAXED));
}

TEST_HARNESS_MAIN
