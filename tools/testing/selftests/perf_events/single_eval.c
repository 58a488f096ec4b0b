// SPDX-License-Identifier: GPL-2.0
/*
 * perf events and ftrace instances share one evaluation of a trace event.
 *
 * With no argument, run every test. With "fire", cause 100 hits and print how
 * many evaluations they took. With "quick", leave out the tests after which new
 * instances must be made. With other text, run the tests whose name has it.
 */
#include <sys/wait.h>

#include "lib/module.h"
#include "single_eval.h"

int ask(struct request request)
{
	int fd = open(CONTROL, O_RDWR);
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

static void run(const struct test *test)
{
	const char *missing = test->missing ? test->missing() : NULL;
	pid_t child;
	int status;

	if (missing) {
		ksft_test_result_code(KSFT_SKIP, test->name, "%s", missing);
		return;
	}

	child = fork();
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
	ksft_test_result(!status, "%s\n", test->name);
}

int main(int argc, char **argv)
{
	const struct test *groups[] = { view_tests, sched_tests, stream_tests }, *chosen[64];
	const char *wanted = argc > 1 ? argv[1] : "";
	bool loaded = tp_exists(HIT_EVENT);
	int nr = 0;

	if (tp_missing())
		ksft_exit_skip("%s\n", tp_missing());
	if (!loaded && tp_load_module("single_eval", ""))
		ksft_exit_skip("cannot load test_modules/single_eval.ko: %m\n");

	tp_pin(0, 0);
	if (!strcmp(wanted, "fire")) {
		printf("%d\n", ask((struct request) { HIT, 100 }));
		return 0;
	}

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		for (const struct test *test = groups[i]; test->name; test++) {
			REQUIRE(nr < ARRAY_SIZE(chosen));
			if (strcmp(wanted, "quick") ? !!strstr(test->name, wanted) : !test->spoils)
				chosen[nr++] = test;
		}
	}

	ksft_print_header();
	ksft_set_plan(nr);
	for (int i = 0; i < nr; i++)
		run(chosen[i]);

	if (!loaded) {
		for (char name[] = "a"; name[0] <= 'c'; name[0]++)
			remove_instance(name);
		tp_unload_module("single_eval");
	}
	ksft_finished();
}
