/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SDT markers: from an ELF note to a sample
 *
 * A program that uses <sys/sdt.h> has a nop wherever a marker fires, and an ELF
 * note for each of these *sites*. The note gives the marker's provider and name,
 * the address of the nop, and an assembler operand for each argument. A *marker*
 * is all the sites with one provider and name. It may have a *semaphore*, a
 * counter that is raised while the marker is traced, so that the program can
 * skip preparing the arguments at other times.
 *
 * The kernel knows nothing of notes. perf turns each site into the *definition*
 * of a uprobe, a line for uprobe_events. The file is not trusted at any step.
 *
 * 1. event-syntax.c parses the event that the user types. The workload is not
 *    known yet, so the event list gets a stand-in, which evlist.c resolves
 *    later through the following steps.
 *
 * 2. search.c chooses the files to look in: the command's program, or what a
 *    process has mapped. libraries.c adds those that ld.so will load, and if
 *    that is not enough, loadable.c those that dlopen() might.
 *
 * 3. notes.c reads a file's notes into sites, and checks each of them.
 *
 * 4. arguments.c works out where the kernel will find each argument of a site,
 *    from what operand.c makes of the assembler's syntax.
 *    exported.c finds the global variables of a stripped file.
 *
 * 5. marker.c gathers the sites into markers, and writes their definitions.
 *
 * 6. fields.c applies the names and types that the user gives to arguments.
 *    layout.c turns those into the fields of a kernel event, and its format.
 *
 * 7. uprobe.c puts the definitions in uprobe_events, under names that belong to
 *    this run, and removes them afterwards. daemon.c starts a process that does
 *    so if perf is killed.
 *
 * 8. Each uprobe event is now opened and sampled like any tracepoint. filter.c
 *    adapts a filter to the fields that the kernel has.
 *
 * 9. samples.c shows the fields of a sample, perhaps on another machine.
 *
 * Also here:
 *
 *   kernel.c           what the running kernel can do
 *   pmu.c              counting without tracefs
 *   watch.c            whether the target maps the files that were probed
 *   semaphore.c        semaphores that the kernel fails to raise
 *   raise-semaphore.c  raising those in the workload
 *   cache.c            markers in the build-id cache
 *   perf-probe.c       perf probe %PROVIDER:NAME, which makes a lasting event
 *   perf-list.c        perf list sdt FILE, or -p PID
 *   not-found.c        the message for a marker that is not found
 *
 * This is the only header for the rest of perf.
 */
#ifndef __PERF_SDT_H
#define __PERF_SDT_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "../debug.h"

struct evlist;
struct evsel;
struct perf_probe_event;
struct perf_sample;
struct print_callbacks;
struct probe_trace_event;
struct target;
struct tep_event;
struct tep_format_field;
struct thread;

/**
 * struct sdt_spec - The parts of %PROVIDER:NAME[(ARGS)][@PATH]
 * @provider: A glob
 * @name: A glob
 * @args: The text between the parentheses, or NULL
 * @path: The path without its escapes, or NULL
 */
struct sdt_spec {
	char	*provider;
	char	*name;
	char	*args;
	char	*path;
};

size_t sdt_spec__length(const char *text);
const char *sdt_spec__parse(struct sdt_spec *spec, const char *text);
void sdt_spec__exit(struct sdt_spec *spec);
void sdt_events__hint(const char *events);

bool evsel__is_unresolved_sdt(const struct evsel *evsel);
bool evsel__is_sdt_named(const struct evsel *evsel, const char *text);
bool evsel__same_sdt(const struct evsel *a, const struct evsel *b);
bool evsel__is_sdt_counter(const struct evsel *evsel);

/**
 * enum sdt_style - How to show the fields of a sample
 * @SDT_STYLE_SCRIPT: (ADDRESS) a=1 b=2
 * @SDT_STYLE_TRACE: a: 1, b: 2
 * @SDT_STYLE_VALUES: 1, 2
 */
enum sdt_style {
	SDT_STYLE_SCRIPT,
	SDT_STYLE_TRACE,
	SDT_STYLE_VALUES,
};

char *sdt_record__describe(const struct tep_event *format, const void *data, size_t size,
			   struct thread *thread, enum sdt_style style);
bool sdt_record__fprintf(const struct tep_event *format, const void *data, size_t size,
			 struct thread *thread, enum sdt_style style, FILE *fp);
int sdt_record__text(const struct tep_format_field *field, const void *data, size_t size,
		     const char **text, size_t *len, bool *cut);

#ifdef HAVE_LIBTRACEEVENT
void *sdt_sample__tidy(const struct perf_sample *sample);
#else
static inline void *sdt_sample__tidy(const struct perf_sample *sample __maybe_unused)
{
	return NULL;
}
#endif

bool sdt_semaphore__is_shadowed(const char *path, u64 offset);

/**
 * struct sdt_uprobe - A kernel event that lasts as long as this perf
 * @next: The one that was created before it
 * @group: Its group in tracefs
 * @event: Its name in tracefs
 * @id: Its tracepoint id
 * @system: The group under which perf.data shows it
 * @format: Its format, as perf.data shows it
 */
struct sdt_uprobe {
	struct sdt_uprobe	*next;
	const char		*group;
	char			*event;
	int			id;
	char			*system;
	char			*format;
};

#ifdef HAVE_GELF_GETNOTE_SUPPORT
int probe_sdt__find_events(struct perf_probe_event *pev, struct probe_trace_event **tevs,
			   bool required);
int print_sdt_markers(const struct print_callbacks *print_cb, void *print_state, const char *path);
int print_sdt_process(const struct print_callbacks *print_cb, void *print_state, const char *pids);
bool sdt_name__is_file(const char *name);
const struct sdt_uprobe *sdt_uprobes__first(void);
const struct sdt_uprobe *sdt_uprobes__find(const char *group, const char *event);
void sdt_uprobes__remove(void);
bool sdt_uprobes__have_symbols(void);
bool sdt_kernel__raises_shadowed(void);
void sdt_watch__workload(pid_t pid);
void sdt_watch__finish(void);
void sdt_shadows__watch(pid_t pid);
int evlist__resolve_sdt(struct evlist *evlist, struct target *target, const char **argv,
			bool counting);
#else
static inline int probe_sdt__find_events(struct perf_probe_event *pev __maybe_unused,
					 struct probe_trace_event **tevs __maybe_unused,
					 bool required __maybe_unused)
{
	return 0;
}

static inline int print_sdt_markers(const struct print_callbacks *print_cb __maybe_unused,
				    void *print_state __maybe_unused,
				    const char *path __maybe_unused)
{
	pr_err("SDT markers need a perf that is built with libelf.\n");
	return -EOPNOTSUPP;
}

static inline int print_sdt_process(const struct print_callbacks *print_cb, void *print_state,
				    const char *pids)
{
	return print_sdt_markers(print_cb, print_state, pids);
}

static inline bool sdt_name__is_file(const char *name)
{
	return strchr(name, '/');
}

static inline const struct sdt_uprobe *sdt_uprobes__first(void)
{
	return NULL;
}

static inline const struct sdt_uprobe *sdt_uprobes__find(const char *group __maybe_unused,
							 const char *event __maybe_unused)
{
	return NULL;
}

static inline bool sdt_uprobes__have_symbols(void)
{
	return false;
}

static inline void sdt_uprobes__remove(void)
{
}

static inline bool sdt_kernel__raises_shadowed(void)
{
	return false;
}

static inline void sdt_watch__workload(pid_t pid __maybe_unused)
{
}

static inline void sdt_watch__finish(void)
{
}

static inline void sdt_shadows__watch(pid_t pid __maybe_unused)
{
}

static inline int evlist__resolve_sdt(struct evlist *evlist __maybe_unused,
				      struct target *target __maybe_unused,
				      const char **argv __maybe_unused,
				      bool counting __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_SDT_H */
