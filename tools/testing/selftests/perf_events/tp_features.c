// SPDX-License-Identifier: GPL-2.0
/* What a program can ask: which features there are, and why its filter was refused. */
#define _GNU_SOURCE

#include "tp_users.h"

#define CAPS		"/sys/bus/event_source/devices/tracepoint/caps"
#define ERROR_LOG	TP_TRACEFS "/error_log"

#define SWITCH		"sched/sched_switch"
#define FACCESSAT	"syscalls/sys_enter_faccessat"
#define RAW_SYSCALL	"raw_syscalls/sys_enter"

TEST_F(user, caps_name_the_features)
{
	static const char *const caps[] = {
		"bypass_bpf", "format_missed", "inject", "target_samples", "filter_array",
		"filter_error_log", "filter_fields", "filter_replace", "filter_syscall_args",
		"filter_tgid_uid",
	};

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		EXPECT_STREQ("1\n", tp_peek_file(tp_format(CAPS "/%s", caps[i])))
			TH_LOG("%s", caps[i]);
	}
}

TEST(readme_has_the_syntax)
{
	static const char *const parts[] = {
		"<field> <op> <value>", "<name>[<index>]", ".ustring", "TGID, UID",
		"CPUS{<cpulist>}, <field>", "negative",
	};
	static char readme[65536];

	NEED_ROOT();
	tp_read_file(TP_TRACEFS "/README", readme, sizeof(readme));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		EXPECT_TRUE(!!strstr(readme, parts[i]))
			TH_LOG("%s", parts[i]);
	}
}

/* The log, which is then cleared. The result lasts until the next call. */
static const char *take_log(void)
{
	static char log[16384];
	uid_t uid = tp_become(0);

	tp_read_file(ERROR_LOG, log, sizeof(log));
	close(tp_must(open(ERROR_LOG, O_WRONLY | O_TRUNC)));
	tp_become(uid);
	return log;
}

/*
 * The filter is the two parts together, and the second starts at the fault. The log
 * points one character further, except at a bracket or quote that is @unmatched.
 */
static const struct {
	const char *event, *before, *after, *why;
	bool unmatched;
} refusals[] = {
	{ SWITCH, "nosuch", " == 1", "Field not found" },
	{ SWITCH, "prev_pid == 1 && tgid", " == 1", "Field not found" },
	{ SWITCH, "prev_pid ", "= 1", "Invalid operator" },
	{ SWITCH, "", "(prev_pid == 1", "Too many '('", true },
	{ SWITCH, "prev_comm == ", "\"sh", "Missing matching quote", true },
	{ SWITCH, "prev_comm == ", "sh", "Invalid value (did you forget quotes)?" },
	{ SWITCH, "prev_comm == ", "next_pid", "Fields are not both integers or both strings" },
	{ SWITCH, "TGID == ", "COMM", "Fields are not both integers or both strings" },
	{ SWITCH, "prev_comm < ", "next_comm", "Illegal operation for field type" },
	{ SWITCH, "prev_comm ~ ", "next_comm", "Illegal operation for field type" },
	{ SWITCH, "prev_pid ~ ", "next_pid", "Illegal operation for field type" },
	{ SWITCH, "UID == ", "-1", "Illegal integer value" },
	{ SWITCH, "TGID == ", "\"1\"", "Expecting numeric field" },
	{ TP_PRCTL, "arg2 == ", "-1", "Illegal integer value" },
	{ FACCESSAT, "dfd == ", "-9223372036854775809", "Illegal integer value" },
	{ FACCESSAT, "filename == ", "COMM", "Fields are not both integers or both strings" },
	{ RAW_SYSCALL, "id == ", "args", "Fields are not both integers or both strings" },
	{ RAW_SYSCALL, "id == args[", "6]", "Index is past the end of the array" },
};

/* The log is small and shared, so an ordinary user may not push its entries out. */
TEST_F(user, a_refusal_is_logged_for_root_alone)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		int fd = tp_open(tp_user_counter(refusals[i].event), 0, -1, -1);
		int column = strlen(refusals[i].before) + !refusals[i].unmatched;
		char filter[64], entry[256];
		const char *log;

		snprintf(filter, sizeof(filter), "%s%s", refusals[i].before, refusals[i].after);
		snprintf(entry, sizeof(entry),
			 "] event filter parse error: error: %s\n  Command: %s\n           %*s^\n",
			 refusals[i].why, filter, column, "");

		take_log();
		EXPECT_NE(0, tp_try_filter(fd, filter)) TH_LOG("%s", filter);
		log = take_log();
		EXPECT_STREQ(variant->uid ? "" : entry, strchrnul(log, ']'));
	}
}

TEST_F(user, a_good_filter_is_not_logged)
{
	int fd = tp_open(tp_user_counter(SWITCH), 0, -1, -1);

	take_log();
	EXPECT_EQ(0, tp_try_filter(fd, "prev_pid != next_pid"));
	EXPECT_EQ(0, tp_try_filter(fd, "0"));
	EXPECT_STREQ("", take_log());
}

TEST_HARNESS_MAIN
