// SPDX-License-Identifier: GPL-2.0
/* Writing and parsing the notes of a recording. notes.h has the format. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "util/event.h"
#include "timer/alloc.h"
#include "timer/notes.h"

#define MAX_NOTE	SZ_1K
#define MAX_RECORD	SZ_32K
#define NOTES_OFFSET	offsetof(struct perf_record_event_update, notes)

#define NUMBER(member)	{ #member, offsetof(struct timer_notes, member) }

static const struct {
	const char	*key;
	size_t		offset;
} numbers[] = {
	NUMBER(start),
	NUMBER(end),
	NUMBER(earlier_files),
	NUMBER(report_from),
	NUMBER(directory_bytes),
	NUMBER(ring_bytes),
	NUMBER(bpf_tracepoints),
	NUMBER(pid_namespace),
};

struct writer {
	const struct perf_tool	*tool;
	perf_event__handler_t	process;
	union perf_event	*event;
	size_t			size;
};

/* @process has said why if it fails, and the rest of the file is still worth having. */
static void flush(struct writer *w)
{
	w->event->header.type = PERF_RECORD_EVENT_UPDATE;
	w->event->header.size = PERF_ALIGN(w->size, sizeof(u64));
	w->event->event_update.type = PERF_EVENT_UPDATE__NOTES;
	if (w->process && w->process(w->tool, w->event, NULL, NULL))
		w->process = NULL;
	memset(w->event, 0, MAX_RECORD);
	w->size = NOTES_OFFSET;
}

static __printf(2, 3) void add(struct writer *w, const char *format, ...)
{
	va_list args;

	if (w->size + MAX_NOTE > MAX_RECORD)
		flush(w);
	va_start(args, format);
	w->size += vscnprintf((char *)w->event + w->size, MAX_NOTE, format, args) + 1;
	va_end(args);
}

void timer_notes__write(const struct timer_notes *notes, struct timer_names *names,
			const struct perf_tool *tool, perf_event__handler_t process)
{
	struct writer w = { tool, process, timer__zalloc(MAX_RECORD), NOTES_OFFSET };
	const struct timer_symbol *symbols = names->symbols.all;
	struct hashmap_entry *entry;
	size_t bucket;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		const s64 *number = (const void *)notes + numbers[i].offset;

		if (*number)
			add(&w, "%s %" PRId64, numbers[i].key, *number);
	}
	for (int cpu = 0; notes->some_cpus && cpu < MAX_NR_CPUS; cpu++) {
		if (test_bit(cpu, notes->cpus))
			add(&w, "cpu %d", cpu);
	}
	hashmap__for_each_entry(&names->tasks, entry, bucket) {
		const struct timer_task *task = entry->pvalue;

		if (task->in_command)
			add(&w, "command %ld", entry->key);
	}

	/* These come last, so that a pipe that is cut off keeps all else. */
	flush(&w);
	for (size_t i = 0; i < names->symbols.nr; i++)
		add(&w, "f %" PRIx64 " %s", symbols[i].addr - (i ? symbols[i - 1].addr : 0),
		    symbols[i].name);
	flush(&w);
	free(w.event);
}

/* NULL if @note has another key. */
static const char *value_of(const char *note, const char *key)
{
	size_t len = strlen(key);

	return !strncmp(note, key, len) && note[len] == ' ' ? note + len + 1 : NULL;
}

static void parse_function(struct timer_symbols *symbols, const char *value)
{
	u64 addr = symbols->nr ? symbols->all[symbols->nr - 1].addr : 0;
	char *name;

	addr += strtoull(value, &name, 16);
	if (*name == ' ')
		timer_symbols__add(symbols, addr, name + 1);
}

static void parse_note(struct timer_notes *notes, struct timer_names *names, const char *note)
{
	const char *value = value_of(note, "f");

	if (value) {
		parse_function(&names->symbols, value);
		return;
	}
	value = value_of(note, "command");
	if (value)
		timer_names__get_task(names, strtol(value, NULL, 10))->in_command = true;

	value = value_of(note, "cpu");
	if (value) {
		notes->some_cpus = true;
		__set_bit(strtoul(value, NULL, 10) % MAX_NR_CPUS, notes->cpus);
	}

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		s64 *number = (void *)notes + numbers[i].offset;

		value = value_of(note, numbers[i].key);
		if (value)
			*number = max(strtoll(value, NULL, 10), 0LL);
	}
}

/* @text is the payload of one record. */
void timer_notes__parse(struct timer_notes *notes, struct timer_names *names,
			const char *text, size_t size)
{
	const char *end = text + size, *nul;

	for (; (nul = memchr(text, '\0', end - text)); text = nul + 1)
		parse_note(notes, names, text);
}
