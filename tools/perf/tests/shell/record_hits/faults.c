// SPDX-License-Identifier: GPL-2.0
/*
 * faults STEP...: cause page faults in chosen files, each among many in this program.
 *
 *   often LIBRARY	many faults in the library
 *   touch LIBRARY	one fault in the library
 *   call LIBRARY	one fault that has the library in its callchain only
 *   load LIBRARY	no fault in the library
 *   fork		do the remaining steps in a child
 *   exec PROGRAM	do the remaining steps in another copy of this program
 *   xdp		load and run an XDP program, which makes the kernel build a dispatcher
 *
 * A library is unloaded after its step, so the next one takes its address, which
 * is printed. It is loaded on one CPU and used on another, so that the MMAP record
 * and the sample are in different ring buffers.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static cpu_set_t allowed;
static char *page;

static void change_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t one;

	do {
		cpu = (cpu + 1) % CPU_SETSIZE;
	} while (!CPU_ISSET(cpu, &allowed));

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static char *absent_page(void)
{
	madvise(page, getpagesize(), MADV_DONTNEED);
	return page;
}

static void touch_here(char *address)
{
	*address = 1;
}

static void fault_often(void (*touch)(char *address))
{
	for (int i = 0; i < 50; i++)
		touch(absent_page());
}

static void use_library(const char *step, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*call)(void (*callee)(char *), char *address);
	void (*touch)(char *address);

	if (!library)
		errx(1, "%s", dlerror());
	touch = dlsym(library, "touch");
	call = dlsym(library, "call");

	/* Reading the code here keeps it from faulting when it first runs. */
	printf("%p %x\n", touch, *(unsigned char *)call);

	change_cpu();
	fault_often(touch_here);
	if (!strcmp(step, "often"))
		fault_often(touch);
	else if (!strcmp(step, "touch"))
		touch(absent_page());
	else if (!strcmp(step, "call"))
		call(touch_here, absent_page());
	fault_often(touch_here);
	change_cpu();
	dlclose(library);
}

static void run_xdp(void)
{
	struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	char packet[64] = {};
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_XDP;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = 2;
	attr.license = (unsigned long)"GPL";
	strcpy(attr.prog_name, "record_hits");
	fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = fd;
	attr.test.data_in = (unsigned long)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 1000;
	if (fd < 0 || syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
		err(1, "XDP");

	/* A duplicate keeps the program loaded across an exec. */
	if (dup(fd) < 0)
		err(1, "dup");
}

int main(int argc, char **argv)
{
	int status;

	setbuf(stdout, NULL);
	page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	if (page == MAP_FAILED || sched_getaffinity(getppid(), sizeof(allowed), &allowed))
		err(1, "setting up");

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "xdp")) {
			run_xdp();
		} else if (!strcmp(argv[i], "fork")) {
			sched_setaffinity(0, sizeof(allowed), &allowed);
			if (fork())
				return wait(&status) < 0 || status;
		} else if (!strcmp(argv[i], "exec")) {
			execvp(argv[i + 1], argv + i + 1);
			err(1, "exec");
		} else {
			use_library(argv[i], argv[i + 1]);
			i++;
		}
	}

	return 0;
}
