// SPDX-License-Identifier: GPL-2.0
/* BPF raw tracepoint programs as listeners. They know signal_generate and sys_enter. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../common/ebpf.h"
#include "hit.h"

#define RING_SIZE	(8 << 20)
#define MAX_PROGRAMS	4

/* Where the context holds the arguments of signal_generate, and that of sys_enter. */
enum { ARG_SIG = 0, ARG_INFO = 8, ARG_GROUP = 24, ARG_RESULT = 32 };
enum { ARG_SYSCALL = 8 };

struct record {
	__u64	time;
	__u64	pid_tgid;
	__u32	cpu;
	__u32	number;		/* of the signal or the system call */
	__u32	group;
	__u32	result;
	/* Only with PEER_ALL_FIELDS: */
	__u64	info[2];
	char	comm[16];
	/* Only with PEER_STACKS: */
	__u64	kernel_stack[16];
	__u64	user_stack[8];
};

#define FIELD(name)	offsetof(struct record, name)
#define CTX		BPF_REG_6
#define REC		BPF_REG_7

static int links[MAX_PROGRAMS], counter_fd, ring_fd;
static __u64 *counter, *consumer_pos, *producer_pos;

static int record_size(unsigned int flags)
{
	if (flags & PEER_STACKS)
		return sizeof(struct record);
	return flags & PEER_ALL_FIELDS ? FIELD(kernel_stack) : FIELD(info);
}

static void emit_argument(struct prog *p, int field, int arg)
{
	emit_load(p, BPF_REG_1, CTX, arg);
	emit_store(p, BPF_W, REC, field, BPF_REG_1);
}

/* Point a helper's first two arguments at 16 bytes of the record. */
static void emit_buffer(struct prog *p, int field)
{
	emit_mov(p, BPF_REG_1, REC);
	emit_add(p, BPF_REG_1, field);
	emit_set(p, BPF_REG_2, 16);
}

static void emit_other_fields(struct prog *p)
{
	emit_set(p, BPF_REG_1, 0);
	emit_store(p, BPF_DW, REC, FIELD(info[0]), BPF_REG_1);
	emit_store(p, BPF_DW, REC, FIELD(info[1]), BPF_REG_1);

	/* SEND_SIG_NOINFO and SEND_SIG_PRIV are not pointers. */
	emit_load(p, BPF_REG_3, CTX, ARG_INFO);
	emit(p, BPF_JMP | BPF_JLE | BPF_K, BPF_REG_3, 0, 4, 1);
	emit_buffer(p, FIELD(info));
	emit_call(p, probe_read_kernel);

	/* The target's name would need BTF. Here the target is current. */
	emit_buffer(p, FIELD(comm));
	emit_call(p, get_current_comm);
}

static void emit_stack(struct prog *p, int start, int end, int flags)
{
	emit_mov(p, BPF_REG_1, CTX);
	emit_mov(p, BPF_REG_2, REC);
	emit_add(p, BPF_REG_2, start);
	emit_set(p, BPF_REG_3, end - start);
	emit_set(p, BPF_REG_4, flags);
	emit_call(p, get_stack);
}

static void emit_record(struct prog *p, unsigned int flags)
{
	emit_map(p, BPF_REG_1, BPF_PSEUDO_MAP_FD, ring_fd);
	emit_set(p, BPF_REG_2, record_size(flags));
	emit_set(p, BPF_REG_3, 0);
	emit_call(p, ringbuf_reserve);
	emit_leave_if(p, BPF_JMP | BPF_JEQ, BPF_REG_0, 0);
	emit_mov(p, REC, BPF_REG_0);

	emit_call(p, ktime_get_ns);
	emit_store(p, BPF_DW, REC, FIELD(time), BPF_REG_0);
	emit_call(p, get_current_pid_tgid);
	emit_store(p, BPF_DW, REC, FIELD(pid_tgid), BPF_REG_0);
	emit_call(p, get_smp_processor_id);
	emit_store(p, BPF_W, REC, FIELD(cpu), BPF_REG_0);
	if (flags & PEER_SYSCALL) {
		emit_argument(p, FIELD(number), ARG_SYSCALL);
	} else {
		emit_argument(p, FIELD(number), ARG_SIG);
		emit_argument(p, FIELD(group), ARG_GROUP);
		emit_argument(p, FIELD(result), ARG_RESULT);
	}
	if (flags & PEER_ALL_FIELDS)
		emit_other_fields(p);
	if (flags & PEER_STACKS) {
		emit_stack(p, FIELD(kernel_stack), FIELD(user_stack), 0);
		emit_stack(p, FIELD(user_stack), sizeof(struct record), BPF_F_USER_STACK);
	}

	/* perf does not wake its reader for each sample either. */
	emit_mov(p, BPF_REG_1, REC);
	emit_set(p, BPF_REG_2, BPF_RB_NO_WAKEUP);
	emit_call(p, ringbuf_submit);
}

static int load_program(unsigned int flags)
{
	struct prog p = {};

	emit_mov(&p, CTX, BPF_REG_1);
	if (flags & PEER_REJECT) {
		emit_load(&p, BPF_REG_2, CTX, ARG_SIG);
		emit_leave_if(&p, BPF_JMP32 | BPF_JNE, BPF_REG_2, SIGQUIT);
	}
	if (flags & PEER_SYSCALL) {
		emit_load(&p, BPF_REG_2, CTX, ARG_SYSCALL);
		emit_leave_if(&p, BPF_JMP32 | BPF_JNE, BPF_REG_2, SYS_getppid);
	}
	if (flags & PEER_OWN_TASK) {
		emit_call(&p, get_current_pid_tgid);
		emit_leave_if(&p, BPF_JMP32 | BPF_JNE, BPF_REG_0, getpid());
	}
	if (flags & PEER_COUNT)
		emit_increment(&p, counter_fd);
	if (flags & PEER_RECORD)
		emit_record(&p, flags);
	return prog_load(&p, BPF_PROG_TYPE_RAW_TRACEPOINT, 0);
}

static void create_maps(void)
{
	size_t page = getpagesize();

	counter_fd = counter_create(&counter);
	ring_fd = ringbuf_create(RING_SIZE);
	consumer_pos = map_view(ring_fd, page, PROT_READ | PROT_WRITE, 0);
	producer_pos = map_view(ring_fd, page + 2 * RING_SIZE, PROT_READ, page);
}

static void bpf_attach(const struct row *row)
{
	const char *tracepoint = row->bpf & PEER_SYSCALL ? "sys_enter" : "signal_generate";

	if (row->programs > MAX_PROGRAMS)
		errx(1, "%s: more than %d programs", row->name, MAX_PROGRAMS);
	if (row->programs && !counter)
		create_maps();

	for (int i = 0; i < row->programs; i++) {
		int fd = load_program(row->bpf);

		links[i] = prog_attach_raw(fd, tracepoint);
		close(fd);
	}
}

static void bpf_reset(const struct row *row)
{
	if (!row->programs)
		return;
	*counter = 0;
	*consumer_pos = *producer_pos;
}

static bool is_right(const struct row *row, const struct record *rec)
{
	__u32 number = row->bpf & PEER_SYSCALL ? SYS_getppid : row->rejects ? SIGQUIT : SIGUSR1;

	if (row->bpf & PEER_STACKS && !(rec->kernel_stack[1] && rec->user_stack[1]))
		return false;
	if (row->bpf & PEER_ALL_FIELDS && !rec->comm[0])
		return false;
	return rec->time && (pid_t)rec->pid_tgid == getpid() && rec->number == number;
}

static __u64 count_records(const struct row *row)
{
	const void *data = (const void *)producer_pos + getpagesize();
	size_t size = BPF_RINGBUF_HDR_SZ + record_size(row->bpf);
	__u64 records = 0;

	for (__u64 pos = *consumer_pos; pos < *producer_pos; pos += size) {
		if (is_right(row, data + pos % RING_SIZE + BPF_RINGBUF_HDR_SZ))
			records++;
		else if (!shared_machine)
			errx(1, "%s: a BPF record has the wrong contents", row->name);
	}
	return records;
}

static void bpf_check(const struct row *row, __u64 hits)
{
	if (!row->programs)
		return;
	if (row->bpf & PEER_COUNT)
		expect(row, "hits counted by BPF", *counter, hits * row->programs);
	if (row->bpf & PEER_RECORD)
		expect(row, "BPF records", count_records(row), hits * row->programs);
}

static void bpf_detach(const struct row *row)
{
	for (int i = 0; i < row->programs; i++)
		close(links[i]);
}

const struct consumer bpf_consumer = {
	.attach	= bpf_attach,
	.reset	= bpf_reset,
	.check	= bpf_check,
	.detach	= bpf_detach,
};
