// SPDX-License-Identifier: GPL-2.0
/*
 * oracle:          fire every marker, and print the arguments
 * oracle family:   fire tick from the main thread, another thread and a child
 * oracle serve:    for each byte read, fire guarded if it is on, and print the semaphore
 * oracle daemon:   answer once, then serve from a child
 * oracle loop N:   fire tick N times, and print the nanoseconds that each took
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "oracle.h"

static void *thread(void *unused)
{
	fire_tick(2);
	return unused;
}

static void family(void)
{
	pthread_t id;

	fire_tick(1);
	pthread_create(&id, NULL, thread, NULL);
	pthread_join(id, NULL);
	if (!fork()) {
		fire_tick(3);
		_exit(0);
	}
	wait(NULL);
}

static void answer(void)
{
	printf("%d\n", fire_if_enabled());
	fflush(stdout);
}

static void serve(void)
{
	while (getchar() == '\n')
		answer();
}

static long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

static void loop(int count)
{
	long long start = now();

	for (int i = 0; i < count; i++)
		fire_tick(i);
	printf("%lld\n", (now() - start) / count);
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		fire_all(argc);
	} else if (!strcmp(argv[1], "family")) {
		family();
	} else if (!strcmp(argv[1], "serve")) {
		serve();
	} else if (!strcmp(argv[1], "daemon")) {
		answer();
		if (!fork())
			serve();
	} else if (argc == 3 && !strcmp(argv[1], "loop") && atoi(argv[2]) > 0) {
		loop(atoi(argv[2]));
	} else {
		return 2;
	}
	return 0;
}
