// SPDX-License-Identifier: GPL-2.0
/* What the workers did and whether it added up, in memory that they share. */
#include "stress.h"

#define MAX_COMPLAINTS	10

static const char * const balance_names[NR_BALANCES] = {
	[COUNTS]	  = "count + missed = hits",
	[FILTERED_COUNTS] = "count = hits that pass the filter",
	[RUN_COUNTS]	  = "count + missed = hits of a CPU in the whole run",
	[HIDDEN]	  = "missed_bpf = hits, under a program that returns 0",
	[UNHIDDEN]	  = "count = hits, with no program or with bypass_bpf",
	[SAMPLES]	  = "samples + lost = hits that pass the filter and are not missed",
	[SAMPLE_SEQS]	  = "sequence numbers that are due, once each = samples",
	[FTRACE_RECORDS]  = "an instance's records = hits that pass its filter",
	[FTRACE_SEQS]	  = "sequence numbers that are due, once each = an instance's records",
	[INJECTIONS]	  = "records read = accepted injections",
	[INJECTION_SEQS]  = "accepted injections that arrive once and intact = records read",
};

static const char * const deed_names[NR_DEEDS] = {
	[DO_HITS]	   = "background hits",
	[DO_TASK]	   = "per-task",
	[DO_CPU]	   = "per-CPU",
	[DO_FORK]	   = "fork",
	[DO_CGROUP]	   = "cgroup",
	[DO_TARGET]	   = "target task",
	[DO_BPF]	   = "BPF",
	[DO_FTRACE]	   = "ftrace instance",
	[DO_INJECT]	   = "injection",
	[DO_UNLOAD]	   = "module unload",
	[DO_HOTPLUG]	   = "hotplug",
	[ON_MODULE]	   = "events on a module's tracepoint",
	[ON_VEILED]	   = "events on a tracepoint whose programs come and go",
	[ON_STATIC]	   = "events on a built-in tracepoint",
	[ON_SYSCALL]	   = "events on a system call",
	[ON_KPROBE]	   = "events on a kprobe from tracefs",
	[ON_KRETPROBE]	   = "events on a kretprobe from tracefs",
	[ON_UPROBE]	   = "events on a uprobe from tracefs",
	[ON_KPROBE_PMU]	   = "events of the kprobe PMU",
	[ON_UPROBE_PMU]	   = "events of the uprobe PMU",
	[ON_URETPROBE_PMU] = "return events of the uprobe PMU",
	[ON_BRIEF]	   = "events on a module that is then unloaded",
	[AS_COUNTER]	   = "counters",
	[AS_DIRECT]	   = "samplers that write straight into the ring",
	[AS_GENERAL]	   = "samplers with the general output",
	[AS_OVERFLOW]	   = "samplers with the general overflow",
	[WITH_CALLCHAIN]   = "samplers with callchains",
	[WITH_FILTER]	   = "events with a filter",
	[WITH_GROUP]	   = "events in a group",
	[WITH_BYPASS]	   = "events with bypass_bpf",
	[SAW_INTERRUPT]	   = "hits from an interrupt",
	[SAW_LOST]	   = "samples lost to a full ring",
	[SAW_ORPHANS]	   = "closes while children fork, hit and exit",
	[SAW_MIXED_RING]   = "rings with both samples and injected records",
};

struct sum {
	__u64 a, b, expected, entries, wrong;
};

static struct {
	struct sum sums[NR_BALANCES];
	__u64 deeds[NR_DEEDS];
} *ledger;

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		tp_die("no shared memory: %m");
	return memory;
}

void ledger_init(void)
{
	ledger = shared_memory(sizeof(*ledger));
}

static __u64 add(__u64 *to, __u64 n)
{
	return __atomic_add_fetch(to, n, __ATOMIC_RELAXED);
}

void did(enum deed deed, __u64 times)
{
	add(&ledger->deeds[deed], times);
}

const char *deed_name(enum deed deed)
{
	return deed_names[deed];
}

/* Each entry must balance by itself, so that two errors cannot cancel out. */
void balance(enum balance which, __u64 a, __u64 b, __u64 expected, const char *what)
{
	struct sum *sum = &ledger->sums[which];

	add(&sum->a, a);
	add(&sum->b, b);
	add(&sum->expected, expected);
	add(&sum->entries, 1);
	if (a + b != expected && add(&sum->wrong, 1) <= MAX_COMPLAINTS)
		printf("# %s: %llu + %llu is not %llu: %s\n", balance_names[which], a, b, expected,
		       what);
}

/* Has everything happened that can before the workers stop? */
bool ledger_complete(void)
{
	for (int i = 0; i < NR_DEEDS; i++) {
		if (!ledger->deeds[i])
			return false;
	}
	for (int i = 0; i < NR_BALANCES; i++) {
		if (i != RUN_COUNTS && !ledger->sums[i].expected)
			return false;
	}
	return true;
}

void ledger_progress(unsigned int seconds)
{
	__u64 wrong = 0;

	for (int i = 0; i < NR_BALANCES; i++)
		wrong += ledger->sums[i].wrong;
	printf("# %u s, %llu out of balance; rounds:", seconds, wrong);
	for (int i = 0; i < NR_ACTIVITIES; i++)
		printf("%s %s %llu", i ? "," : "", deed_names[i], ledger->deeds[i]);
	printf("\n");
}

bool ledger_report(void)
{
	bool all = true;

	for (int i = 0; i < NR_BALANCES; i++) {
		const struct sum *sum = &ledger->sums[i];
		bool ok = sum->expected && !sum->wrong;

		printf("%sok - %s: %llu", ok ? "" : "not ", balance_names[i], sum->a);
		if (strchr(balance_names[i], '+'))
			printf(" + %llu", sum->b);
		printf(" = %llu, wrong in %llu of %llu\n", sum->expected, sum->wrong, sum->entries);
		all &= ok;
	}
	for (int i = 0; i < NR_DEEDS; i++) {
		printf("%sok - progress: %s%s: %llu\n", ledger->deeds[i] ? "" : "not ",
		       deed_names[i], i < NR_ACTIVITIES ? " rounds" : "", ledger->deeds[i]);
		all &= !!ledger->deeds[i];
	}
	return all;
}
