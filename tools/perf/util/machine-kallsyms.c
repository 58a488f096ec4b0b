// SPDX-License-Identifier: GPL-2.0
/*
 * What a machine needs from kallsyms before any symbol is loaded.
 *
 * The kernel formats /proc/kallsyms anew for each reader, at some 2000
 * instructions a line, and seeking costs as much as reading. So the questions
 * share one pass over the file.
 */
#include <stdbool.h>
#include <string.h>
#include <linux/compiler.h>
#include <symbol/kallsyms.h>

#include "machine.h"
#include "machine-kallsyms.h"

struct kernel_end {
	u64	*end;
	bool	has_entry_trampoline;
};

static int find_kernel_end(void *arg, const char *name, char type __maybe_unused, u64 start)
{
	struct kernel_end *found = arg;

	if (name[0] != '_' || name[1] != 'e')
		return 0;

	if (!strcmp(name, "_edata")) {
		*found->end = start;
		return 1;
	}

	if (!strcmp(name, "_etext"))
		*found->end = start;
	else if (!strcmp(name, "_entry_trampoline"))
		found->has_entry_trampoline = true;

	return 0;
}

/*
 * Set @end to _edata, or to _etext for a kernel that lists no data, or leave it
 * alone. x86's entry trampoline is text, so if there is one it comes before _edata.
 */
void machine__find_kernel_end(struct machine *machine, const char *filename, u64 *end)
{
	struct kallsyms_reader *reader = kallsyms_reader__new(filename);
	struct kernel_end found = { .end = end };
	bool at_edata;

	if (!reader)
		return;

	at_edata = kallsyms_reader__parse(reader, &found, find_kernel_end);
	machine->no_entry_trampoline = !found.has_entry_trampoline;

	/*
	 * The symbols that come and go are at the end of the file. Those of the
	 * kernel's BSS lie in between, and fill many times the reader's buffer. So
	 * a reader that goes on from here finds what exists then, not now.
	 */
	if (at_edata && !machine->kallsyms_rest && !strcmp(filename, "/proc/kallsyms"))
		machine->kallsyms_rest = reader;
	else
		kallsyms_reader__delete(reader);
}

/*
 * As kallsyms__parse(), for a caller that wants only the symbols of modules, BPF
 * and the like. It may or may not be given those of the kernel's image too.
 */
int machine__parse_dynamic_kallsyms(struct machine *machine, const char *filename, void *arg,
				    int (*process_symbol)(void *arg, const char *name,
							  char type, u64 start))
{
	struct kallsyms_reader *reader = machine->kallsyms_rest;
	int err;

	if (!reader || strcmp(filename, "/proc/kallsyms"))
		return kallsyms__parse(filename, arg, process_symbol);

	machine->kallsyms_rest = NULL;
	err = kallsyms_reader__parse(reader, arg, process_symbol);
	kallsyms_reader__delete(reader);
	return err;
}
