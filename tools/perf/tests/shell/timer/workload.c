// SPDX-License-Identifier: GPL-2.0
/*
 * workload sleep NAME COUNT US	sleep that often and that long, under that name
 * workload churn COUNT		set a timerfd that often
 * workload bpf ID COMMAND...	run COMMAND while a BPF program that returns 0 is on
 *				the tracepoint ID
 */
#include <err.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void churn(int count)
{
	struct itimerspec far = { .it_value.tv_sec = 1000 };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);

	for (int i = 0; i < count; i++) {
		if (timerfd_settime(fd, 0, &far, NULL))
			err(1, "timerfd");
		/* Give it a chance to move to another CPU. */
		if (i % 200 == 0)
			usleep(50);
	}
}

static void attach_program(int id)
{
	struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct perf_event_attr event = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(event), .config = id,
	};
	static union bpf_attr program;
	int fd = syscall(SYS_perf_event_open, &event, -1, 0, -1, 0);

	program.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	program.insns = (unsigned long)code;
	program.insn_cnt = 2;
	program.license = (unsigned long)"GPL";
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		  syscall(SYS_bpf, BPF_PROG_LOAD, &program, sizeof(program))))
		err(1, "bpf");
}

int main(int argc, char **argv)
{
	if (argc == 5 && !strcmp(argv[1], "sleep")) {
		prctl(PR_SET_NAME, argv[2]);
		for (int i = atoi(argv[3]); i > 0; i--)
			usleep(atoi(argv[4]));
	} else if (argc == 3 && !strcmp(argv[1], "churn")) {
		churn(atoi(argv[2]));
	} else if (argc > 3 && !strcmp(argv[1], "bpf")) {
		attach_program(atoi(argv[2]));
		execvp(argv[3], argv + 3);
		err(1, "%s", argv[3]);
	} else {
		errx(2, "unknown arguments");
	}
	return 0;
}
