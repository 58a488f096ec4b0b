// SPDX-License-Identifier: GPL-2.0
/* What the uprobes of the running kernel can do. Without the right to use them, nothing. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "internal.h"
#include "probe-file.h"

/*
 * The definition creates nothing, since its second argument is out of range. A
 * kernel that does not know the first one gives another error. *@known keeps the
 * answer, as 1 or -1.
 */
static bool kernel_parses(const char *fetch, int *known)
{
	char line[128];
	int fd;

	if (*known)
		return *known > 0;

	*known = -1;
	fd = open_trace_file("uprobe_events", /*readwrite=*/true);
	if (fd < 0)
		return false;

	scnprintf(line, sizeof(line), "p:perf_sdt/feature_test /proc/self/exe:0 a=%s b=\\%s",
		  fetch, "99999999999999999999");
	if (write(fd, line, strlen(line)) < 0 && errno == ERANGE)
		*known = 1;
	close(fd);
	return *known > 0;
}

/* Both x86 and arm64 have this register, and perf parses no other machine's index. */
bool sdt_kernel__has_index(void)
{
	static int known;

	return kernel_parses("%sp*1", &known);
}

/* The system call that replaces the trap fails in this way when anything else makes it. */
bool sdt_kernel__optimizes_nop10(void)
{
#ifdef __x86_64__
	const int nr_uprobe = 336;

	return syscall(nr_uprobe) < 0 && errno == EPROTO;
#else
	return false;
#endif
}

/* A kernel that tells when it has cut a string is safe with strings of any length. */
bool sdt_kernel__cuts_strings(void)
{
	static int known;

	return kernel_parses("$cut", &known);
}

/* Nothing shows this but a process that starts under a probe. The fix came before $cut. */
bool sdt_kernel__raises_shadowed(void)
{
	return sdt_kernel__cuts_strings();
}
