// SPDX-License-Identifier: GPL-2.0
/* Opening and closing kprobes and uprobes, of their own PMUs and from tracefs. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "life.h"

#define __stringify_1(x)	#x
#define __stringify(x)		__stringify_1(x)

/**
 * struct probes - MANY places to probe
 * @kind:	"kprobe" or "uprobe"
 * @name:	a function for each kprobe; the file for each uprobe
 * @offset:	in the function or file
 * @hit:	runs some of them
 * @hits:	how many
 */
struct probes {
	const char	*kind;
	const char	*name[MANY];
	unsigned long	offset[MANY];
	void		(*hit)(void);
	int		hits;
};

static void open_on_pmu(struct events *events, const struct probes *p, int type)
{
	for (int i = 0; i < MANY; i++) {
		events_add(events, (struct perf_event_attr) {
			.type		= type,
			.config1	= (unsigned long)p->name[i],
			.probe_offset	= p->offset[i],
		});
	}
}

static void create(const struct probes *p, int *ids)
{
	char line[PATH_MAX + 64];

	for (int i = 0; i < MANY; i++) {
		snprintf(line, sizeof(line), "p:bench/p%d %s%c%lu", i, p->name[i],
			 p->kind[0] == 'k' ? '+' : ':', p->offset[i]);
		tp_must_write(tp_format(TP_TRACEFS "/%s_events", p->kind), line);
		ids[i] = tp_read_long(tp_format(TP_TRACEFS "/events/bench/p%d/id", i));
	}
}

static void delete(const struct probes *p)
{
	char line[64];

	for (int i = 0; i < MANY; i++) {
		snprintf(line, sizeof(line), "-:bench/p%d", i);
		tp_must_write(tp_format(TP_TRACEFS "/%s_events", p->kind), line);
	}
}

static void bench_probes(const struct probes *p)
{
	int type = tp_read_long(tp_format("/sys/bus/event_source/devices/%s/type", p->kind));
	struct events events = {};
	int ids[MANY];

	rest();
	report(TIME(open_on_pmu(&events, p, type)), "open_%d_%ss", MANY, p->kind);
	rest();
	p->hit();
	events_expect_hits(&events, p->kind, p->hits);
	report(TIME(events_close(&events)), "close_%d_%ss", MANY, p->kind);

	create(p, ids);
	for (int i = 0; i < MANY; i++)
		events_add_tracepoint(&events, ids[i]);
	rest();
	p->hit();
	events_expect_hits(&events, p->kind, p->hits);
	report(TIME(events_close(&events)), "close_%d_tracefs_%ss", MANY, p->kind);
	report(TIME(delete(p)), "delete_%d_tracefs_%ss", MANY, p->kind);
}

static void hit_kprobe(void)
{
	getppid();
}

void bench_kprobes(void)
{
	struct probes p = { "kprobe", { "__task_pid_nr_ns" }, .hit = hit_kprobe, .hits = 1 };
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char name[512], type;
	int nr = 1;

	while (symbols && nr < MANY && fscanf(symbols, "%*x %c %511s%*[^\n]", &type, name) == 2) {
		if (type == 'T' && !strncmp(name, "__x64_sys_", strlen("__x64_sys_")))
			p.name[nr++] = strdup(name);
	}
	if (nr < MANY)
		errx(1, "/proc/kallsyms has too few system calls");
	fclose(symbols);
	bench_probes(&p);
}

asm(".pushsection .text; hit_uprobes: .rept " __stringify(MANY) "; nop; .endr; ret; .popsection");

void bench_uprobes(void)
{
	struct probes p = { "uprobe", .hit = hit_uprobes, .hits = MANY };

	for (int i = 0; i < MANY; i++) {
		p.name[i] = "/proc/self/exe";
		p.offset[i] = (char *)hit_uprobes - __executable_start + i;
	}
	bench_probes(&p);
}
