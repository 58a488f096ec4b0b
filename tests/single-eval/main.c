// SPDX-License-Identifier: GPL-2.0
/*
 * With no argument, run every test. With "fire", cause 100 hits and print how
 * many evaluations they took. With "quick", leave out the tests after which new
 * instances must be made. With other text, run the tests whose name has it.
 */
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests.h"

void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	REQUIRE(!sched_setaffinity(0, sizeof(set), &set));
}

int ask(struct request request)
{
	int fd = open("/sys/kernel/debug/single_eval", O_RDWR);
	__u32 before, after;

	REQUIRE(pread(fd, &before, sizeof(before), 0) > 0);
	REQUIRE(write(fd, &request, sizeof(request)) > 0);
	REQUIRE(pread(fd, &after, sizeof(after), 0) > 0);
	close(fd);
	return after - before;
}

void check_hit(const struct record *record, __u32 seq, __u32 bytes)
{
	const struct hit *hit = record->hit;
	const __u8 *array = record->data + hit->bytes.offset;
	char text[16];

	EQUAL(hit->seq, seq);
	EQUAL(hit->text.size, sprintf(text, "hit %u", seq) + 1);
	EQUAL(hit->bytes.size, bytes + seq % 16);
	REQUIRE(hit->bytes.offset + hit->bytes.size <= record->size);
	REQUIRE(!strcmp(record->data + hit->text.offset, text));
	for (int i = 0; i < hit->bytes.size; i++)
		REQUIRE(array[i] == byte_of(seq, i));
}

static bool passes(const struct test *test)
{
	pid_t child = fork();
	int status;

	if (!child) {
		test->run();
		exit(0);
	}
	REQUIRE(waitpid(child, &status, 0) == child);
	for (char name[] = "a"; name[0] <= 'c'; name[0]++) {
		if (test->spoils)
			remove_instance(name);
		else
			clear_instance(name);
	}
	printf("%sok - %s\n", status ? "not " : "", test->name);
	return !status;
}

int main(int argc, char **argv)
{
	const struct test *groups[] = { view_tests, sched_tests, stream_tests };
	const char *wanted = argc > 1 ? argv[1] : "";
	bool ok = true;

	setlinebuf(stdout);
	run_on(0);
	if (!strcmp(wanted, "fire")) {
		printf("%d\n", ask((struct request) { HIT, 100 }));
		return 0;
	}

	for (int i = 0; i < ARRAY_SIZE(groups); i++) {
		for (const struct test *test = groups[i]; test->name; test++) {
			if (strcmp(wanted, "quick") ? !!strstr(test->name, wanted) : !test->spoils)
				ok &= passes(test);
		}
	}
	return !ok;
}
