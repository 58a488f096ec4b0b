// SPDX-License-Identifier: GPL-2.0
/*
 * host load:    load the library that $PLUGIN names, or else our own, and fire tick in it
 * host leader:  as oracle serve, from a thread that outlives the main one
 * host pool:    as oracle serve, from a grandchild
 * host forks:   as oracle serve, from a new child for each byte
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

static int load(void)
{
	void *library = dlopen(getenv("PLUGIN") ?: "$ORIGIN/../../far/libplugin.so", RTLD_NOW);
	void (*fire)(int value) = library ? dlsym(library, "fire_tick") : NULL;

	if (!fire)
		return 1;
	fire(1);
	return 0;
}

static void answer(void)
{
#ifdef SERVER
	STAP_PROBE(host, answer);
#endif
	puts("0");
	fflush(stdout);
}

static void *serve(void *forks)
{
	while (getchar() == '\n') {
		if (!forks) {
			answer();
		} else if (!fork()) {
			answer();
			_exit(0);
		}
		wait(NULL);
	}
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "load"))
		return load();

	if (!strcmp(argv[1], "leader")) {
		pthread_create(&thread, NULL, serve, NULL);
		pthread_exit(NULL);
	}
	for (int i = 0; i < 2 && !strcmp(argv[1], "pool"); i++) {
		if (fork())
			return wait(NULL) < 0;
	}
	serve(!strcmp(argv[1], "forks") ? argv : NULL);
}
