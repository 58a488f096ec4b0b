// SPDX-License-Identifier: GPL-2.0
/*
 * oracle MODE LOG: a program that logs its own regions.
 *
 * Each line of LOG has a region's thread, the times before and after its begin, those
 * before and after its end, and its name.
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>

#include <perf/perf_mark.h>

#define PAGE		4096
#define ROUNDS		40
#define REQUESTS	20

struct region {
	char		name[64];
	long		tid;
	uint64_t	times[4];
};

static FILE *log_file;

static uint64_t now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

static void before(struct region *region, const char *name, int number)
{
	snprintf(region->name, sizeof(region->name), name, number);
	region->tid = syscall(SYS_gettid);
	region->times[0] = now();
}

static void after(struct region *region)
{
	const uint64_t *t = region->times;

	fprintf(log_file, "%ld %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", region->tid,
		t[0], t[1], t[2], now(), region->name);
}

static void begin(struct region *region, const char *name, int number)
{
	before(region, name, number);
	perf_region_begin(region->name);
	region->times[1] = now();
}

static void end(struct region *region)
{
	region->times[2] = now();
	perf_region_end();
	after(region);
}

static void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d", cpu);
}

/* A page fault at the address @tag << 32 */
static void fault(unsigned long tag)
{
	char *page = (char *)(tag << 32);

	if (mmap(page, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
		err(1, "mmap");
	*page = 1;
}

/* Thread N faults at 0xNa in "outer N", at 0xNb in "inner N", and at 0xNc in neither. */
static void *nest(void *arg)
{
	struct region outer, inner;
	long me = (long)arg;

	move_to(me % 2);
	for (int i = 0; i < ROUNDS; i++) {
		begin(&outer, "outer %d", me);
		fault(me << 4 | 0xa);
		begin(&inner, "inner %d", me);
		fault(me << 4 | 0xb);
		usleep(i * 50);
		end(&inner);
		fault(me << 4 | 0xa);
		end(&outer);
		fault(me << 4 | 0xc);
	}
	return NULL;
}

static void nested(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, nest, (void *)1);
	nest((void *)2);
	pthread_join(thread, NULL);

	fflush(log_file);
	perf_region_begin("never ended");
	if (!fork())
		nest((void *)3);
	wait(NULL);
}

/* A query that fails has no end. */
static void query(int number, int fails, int us)
{
	struct region region;

	before(&region, "SELECT %d", number);
	STAP_PROBE2(db, query__start, region.name, number);
	region.times[1] = now();
	fault(0x10 + number % 3);
	if (us)
		usleep(us);
	if (fails)
		return;

	region.times[2] = now();
	STAP_PROBE(db, query__done);
	after(&region);
}

static void queries(void)
{
	for (int i = 0; i < 3 * ROUNDS; i++) {
		move_to(i % 2);
		query(i % 3, i % 10 == 4, i * 20);
	}
}

static void signal_perf(int sig)
{
	kill(getppid(), sig);
	usleep(200000);
}

/* CPU 0 loses an end and a begin, and stays silent while CPU 1 has the next end. */
static void lossy(void)
{
	struct region region;

	queries();
	move_to(1);
	STAP_PROBE2(db, query__start, "first", 0);
	move_to(0);
	signal_perf(SIGSTOP);
	for (int i = 0; i < 3000; i++)
		STAP_PROBE(db, noise);
	STAP_PROBE(db, query__done);
	before(&region, "second", 0);
	STAP_PROBE2(db, query__start, region.name, 0);
	region.times[1] = now();
	move_to(1);
	signal_perf(SIGCONT);
	region.times[2] = now();
	STAP_PROBE(db, query__done);
	after(&region);
	usleep(1000000);
	queries();
}

static struct region requests[REQUESTS];

static void *complete(void *arg)
{
	for (int i = REQUESTS; i--;) {
		requests[i].times[2] = now();
		STAP_PROBE1(db, complete, (long)i - 5);
		after(&requests[i]);
	}
	return NULL;
}

/* One thread submits, and another completes in the opposite order. */
static void handoff(void)
{
	pthread_t thread;

	for (int i = 0; i < REQUESTS; i++) {
		before(&requests[i], "%d", i - 5);
		STAP_PROBE1(db, submit, i - 5);
		requests[i].times[1] = now();
	}
	pthread_create(&thread, NULL, complete, NULL);
	pthread_join(thread, NULL);
}

/* With perf stopped, the end of "first" and the begin of "second" cannot be sent. */
static void stalled(void)
{
	struct region first, second;

	begin(&first, "first", 0);
	signal_perf(SIGSTOP);
	for (int i = 0; i < 3000; i++) {
		begin(&second, "filler", 0);
		end(&second);
	}
	end(&first);
	begin(&second, "second", 0);
	signal_perf(SIGCONT);
	sleep(1);
	end(&second);
	begin(&first, "third", 0);
	end(&first);
}

/* The program's own file takes the number of the header's descriptor, and must stay whole. */
static void closing(void)
{
	perf_region_begin("before");
	for (int fd = fileno(log_file) + 1; fd < 256; fd++)
		close(fd);
	log_file = fdopen(dup(fileno(log_file)), "w");
	setlinebuf(log_file);

	perf_region_end();
	nest((void *)1);
}

static void serve(void)
{
	struct region region;

	for (int i = 0;; i++) {
		begin(&region, "request", 0);
		query(i % 3, 0, 10000);
		end(&region);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "nested", nested }, { "queries", queries }, { "lossy", lossy },
		{ "handoff", handoff }, { "stalled", stalled }, { "serve", serve },
		{ "closing", closing }, { }
	};

	log_file = argc == 3 ? fopen(argv[2], "w") : NULL;
	if (log_file)
		setlinebuf(log_file);

	for (int i = 0; log_file && modes[i].name; i++) {
		if (!strcmp(modes[i].name, argv[1])) {
			modes[i].run();
			return 0;
		}
	}
	errx(2, "usage: oracle MODE LOG");
}
