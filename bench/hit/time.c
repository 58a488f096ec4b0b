// SPDX-License-Identifier: GPL-2.0
/* The method for hardware: nanoseconds, with warm and with cold caches. */
#include <cpuid.h>
#include <glob.h>

#include "hit.h"

#define WARM_RUNS	21
#define COLD_OPS	101
#define CACHE_LINE	64
#define CACHE_SIZES	"/sys/devices/system/cpu/cpu0/cache/index*/size"
#define HYPERVISOR_LEAF	0x40000000

static char *sweep;
static size_t sweep_size;
static const char *unit = "ns";

static bool is_emulated(void)
{
	unsigned int leaves, name[3];

	__cpuid(HYPERVISOR_LEAF, leaves, name[0], name[1], name[2]);
	return !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
}

static size_t largest_cache_kib(void)
{
	size_t largest = 0;
	glob_t files;

	if (glob(CACHE_SIZES, 0, NULL, &files))
		errx(1, "there is no " CACHE_SIZES ": give the sweep's size with -s");
	for (size_t i = 0; i < files.gl_pathc; i++) {
		size_t kib = tp_read_long(files.gl_pathv[i]);

		if (kib > largest)
			largest = kib;
	}
	globfree(&files);
	return largest;
}

void time_init(size_t sweep_kib, bool allow_emulation)
{
	if (is_emulated()) {
		if (!allow_emulation)
			errx(1, "time was not measured, because this CPU is emulated");
		unit = "emulated_ns";
	}

	sweep_size = (sweep_kib ?: 2 * largest_cache_kib()) * 1024;
	sweep = mmap(NULL, sweep_size, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (sweep == MAP_FAILED)
		err(1, "no memory for a sweep of %zu KiB", sweep_size / 1024);
	printf("# R ROW:CACHES COLUMN MEDIAN UNIT SPREAD; cold is after a sweep of %zu KiB\n",
	       sweep_size / 1024);
}

/* User space cannot flush the kernel's lines, so it pushes them out with its own. */
static void evict_caches(void)
{
	for (size_t at = 0; at < sweep_size; at += CACHE_LINE)
		__atomic_load_n(&sweep[at], __ATOMIC_RELAXED);

	/* Data does not pass through the instruction cache: run 256 KiB of nops. */
	asm volatile(".rept 65536; nopl 1(%rax); .endr");
}

static int compare(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static struct figure summarize(double *times, size_t n)
{
	qsort(times, n, sizeof(*times), compare);
	return (struct figure) { times[n / 2], (times[3 * n / 4] - times[n / 4]) / 2 };
}

static __always_inline double time_cold(const struct row *row)
{
	__u64 start, end;

	reset_listeners(row);
	evict_caches();
	/* The first reading takes the clock's own cache misses. */
	tp_now();
	start = tp_now();
	row->op->run();
	end = tp_now();
	check_listeners(row, 1);
	return end - start;
}

static void time_measure(const struct row *row, struct cost *cost)
{
	double warm[WARM_RUNS], cold[COLD_OPS];

	for (int run = 0; run < WARM_RUNS; run++)
		warm[run] = time_run(row);
	cost->warm = summarize(warm, WARM_RUNS);

	for (int i = 0; i < COLD_OPS; i++)
		cold[i] = time_cold(row);
	cost->cold = summarize(cold, COLD_OPS);
}

static void time_report(const struct row *row, const char *column, const struct cost *cost)
{
	printf("R %s:warm %s %.1f %s %.1f\n", row->name, column, cost->warm.value, unit,
	       cost->warm.spread);
	printf("R %s:cold %s %.0f %s %.0f\n", row->name, column, cost->cold.value, unit,
	       cost->cold.spread);
}

const struct method time_method = {
	.measure	= time_measure,
	.report		= time_report,
};
