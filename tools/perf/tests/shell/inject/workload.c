// SPDX-License-Identifier: GPL-2.0
/* workload MODE [ARGUMENT]: programs to run under perf record --marks. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <sys/mman.h>

#include <linux/perf_event.h>
#include <perf/perf_mark.h>

#define PAGE		4096
#define RING		(256 * 1024)
#define ROUNDS		60
#define FAULTS		5
#define FLOOD		20000

static int fd;
static sem_t marked[2];

static int inject(int kind, __u64 id, const void *data, size_t size)
{
	struct perf_event_inject arg = {
		.kind = kind, .size = size, .id = id, .data = (uintptr_t)data,
	};

	return ioctl(fd, PERF_EVENT_IOC_INJECT, &arg) ? errno : 0;
}

static void must(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error));
}

static void mark(const char *text)
{
	must(inject(PERF_INJECT_USER, 0, text, strlen(text)), text);
}

/* Page faults whose address starts with the hex digit of their phase: a, b or c. */
static void fault(int phase, int count)
{
	char *page = (char *)((0xaUL + phase) << 32);

	if (mmap(page, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
		err(1, "mmap");

	while (count--) {
		*page = 1;
		madvise(page, PAGE, MADV_DONTNEED);
	}
}

/* Each thread faults right after the other CPU's mark, and right before its own. */
static void *take_turns(void *arg)
{
	long me = (long)arg;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(me, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %ld", me);

	for (int round = me; round < ROUNDS; round += 2) {
		while (sem_wait(&marked[me]))
			;
		fault(round % 3, FAULTS);
		if (getenv("SWITCH_OUTPUT") && round % 20 == 7) {
			kill(getppid(), SIGUSR2);
			usleep(300000);
		}
		must(-perf_mark((char []){ 'a' + (round + 1) % 3, 0 }), "perf_mark");
		sem_post(&marked[!me]);
	}

	return NULL;
}

static void phases(const char *arg)
{
	pthread_t thread;

	sem_init(&marked[0], 0, 1);
	sem_init(&marked[1], 0, 0);
	must(-perf_mark("a"), "perf_mark");
	must(pthread_create(&thread, NULL, take_turns, (void *)1), "pthread_create");
	take_turns(NULL);
	pthread_join(thread, NULL);
}

/* Two functions that fault in one phase each, for tools that show symbols. */
static void __attribute__((noipa)) in_cold(char *page)
{
	*page = 1;
}

static void __attribute__((noipa)) in_warm(char *page)
{
	*page = 2;
}

static void functions(const char *arg)
{
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 300; i++) {
		if (i % 100 == 0)
			must(-perf_mark(i ? "warm" : "cold"), "perf_mark");
		(i < 100 ? in_cold : in_warm)(page);
		madvise(page, PAGE, MADV_DONTNEED);
	}
}

/* Prints the result of a mark, at once or when a recording has begun. errno must stay. */
static void once(const char *arg)
{
	int error;

	do {
		errno = EDOM;
		error = -perf_mark("once");
		must(errno == EDOM ? 0 : errno, "errno");
	} while (error == ENOENT && arg && !usleep(10000));
	puts(strerror(error));
}

static void stop_perf(void)
{
	char path[32], state = 0;

	kill(getppid(), SIGSTOP);
	sprintf(path, "/proc/%d/stat", getppid());
	while (state != 'T') {
		FILE *file = fopen(path, "r");

		if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
			err(1, "%s", path);
		fclose(file);
	}
}

/* Fills the ring, runs @command, and goes on as perf makes room. Tags count up from 1. */
static void flood(const char *command)
{
	int error, tag = 1;

	stop_perf();
	while (!(error = inject(PERF_INJECT_USER, tag, NULL, 0)))
		tag++;
	printf("%s, status %d\n", strerror(error), system(command) >> 8);
	kill(getppid(), SIGCONT);

	while (tag <= FLOOD) {
		error = inject(PERF_INJECT_USER, tag, NULL, 0);
		if (error == ENOSPC)
			usleep(1000);
		else
			must(error, "flood");
		tag += !error;
	}
}

static struct perf_event_mmap_page *map_ring(void)
{
	void *ring = mmap(NULL, PAGE + RING, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		err(1, "mmap");
	return ring;
}

/* Reads the ring, blocks it, and leaves a parameter and nonsense in it. */
static void meddle(const char *arg)
{
	struct perf_event_mmap_page *ring = map_ring();
	struct perf_event_header *first = (void *)ring + PAGE;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	fault(0, 10);
	mark("b");
	fault(1, 10);
	printf("ring holds %s\n", first->type == PERF_RECORD_INJECT &&
	       first->size == ring->data_head ? "one mark" : "more");

	must(inject(PERF_INJECT_PARAM, PERF_INJECT_PARAM_REALTIME, NULL, 0), "parameter");
	ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	printf("paused: %s\n", strerror(inject(PERF_INJECT_USER, 0, "c", 1)));
	fault(1, 10);
	ring->data_head += strtol(arg, NULL, 0);
}

/* Laps the reader, so that it finds a mark from the far future inside another's text. */
static void forge(const char *arg)
{
	struct perf_event_mmap_page *ring = map_ring();
	struct {
		char				before_wrap[40];
		struct perf_event_header	header;
		__u16			kind, zero;
		__u32			size;
		__u64			id;
		char				text[8];
		__u64			pid_tid, time, cpu;
	} text = {
		.header = { PERF_RECORD_INJECT, 0, 56 }, .kind = PERF_INJECT_USER, .size = 6,
		.text = "forged", .time = 1ULL << 62, .cpu = 99999,
	};

	stop_perf();
	while (ring->data_head < RING - 64)
		mark("sixteen letters.");
	ring->data_tail = ring->data_head;
	must(inject(PERF_INJECT_USER, 0, &text, sizeof(text)), "forge");
	ring->data_head = text.header.size;
	kill(getppid(), SIGCONT);
}

/* @id is that of sched:sched_process_exec, whose first field is a __data_loc string. */
static void malformed(const char *id)
{
	__u32 exec[6] = { 0, 0, 4 << 16 | 20, 7, 8, 'o' | 'k' << 8 };

	must(inject(PERF_INJECT_TRACE, atoi(id), exec, sizeof(exec)), "good");
	must(inject(PERF_INJECT_TRACE, atoi(id), exec, 10), "short");
	exec[2] = 4 << 16 | 0xfff0;
	must(inject(PERF_INJECT_TRACE, atoi(id), exec, sizeof(exec)), "offset");
	exec[2] = 5 << 16 | 20;
	must(inject(PERF_INJECT_TRACE, atoi(id), exec, sizeof(exec)), "length");
	must(inject(PERF_INJECT_TRACE, 65000, exec, sizeof(exec)), "unknown");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *arg);
	} modes[] = {
		{ "phases", phases }, { "flood", flood }, { "meddle", meddle },
		{ "forge", forge }, { "malformed", malformed }, { "functions", functions },
		{ "once", once }, { }
	};

	if (argc < 2)
		errx(2, "usage: perf record --marks workload MODE [ARGUMENT]");
	fd = atoi(getenv("PERF_MARK_FD") ?: "-1");

	for (int i = 0; modes[i].name; i++) {
		if (!strcmp(modes[i].name, argv[1])) {
			modes[i].run(argv[2]);
			return 0;
		}
	}

	errx(2, "no mode %s", argv[1]);
}
