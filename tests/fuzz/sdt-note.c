// SPDX-License-Identifier: GPL-2.0
/*
 * An ELF file's SDT notes, through perf list, the build-id cache and perf probe.
 *
 * The input is an ELF file, or else the text from which sdt-elf.h makes one. No
 * control byte may reach the terminal, and the kernel must accept every probe.
 */
#include <stdio.h>
#include <linux/err.h>

#include "debug.h"
#include "print-events.h"
#include "probe-file.h"
#include "sdt/internal.h"
#include "strbuf.h"
#include "strlist.h"

#include "sdt-check.h"
#include "sdt-elf.h"

/* The file's real path is shown too, and may be in any encoding. */
static ssize_t check_message(void *cookie __maybe_unused, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		assert(text[i] == '\n' || ((u8)text[i] >= ' ' && text[i] != 0x7f));
	return size;
}

static void check_text(const char *text, bool lines)
{
	for (; *text; text++)
		assert((*text >= ' ' && *text <= '~') || (lines && *text == '\n'));
}

static void check_listed(void *state __maybe_unused, const char *topic __maybe_unused,
			 const char *pmu __maybe_unused, u32 pmu_type __maybe_unused,
			 const char *name, const char *alias __maybe_unused,
			 const char *unit __maybe_unused, bool deprecated __maybe_unused,
			 const char *type __maybe_unused, const char *desc, const char *long_desc,
			 const char *encoding __maybe_unused)
{
	check_text(name, false);
	check_text(desc, false);
	check_text(long_desc, true);
}

static void check_definition(const char *line)
{
	struct probe_trace_event tev = {};
	int err = parse_probe_trace_command(line, &tev);

	check_text(line, false);
	assert(!err && strlen(line) < 4094);
	/* The parser tells a uprobe by its absolute path. */
	tev.uprobes = true;
	check_probe(&tev, &tev);
	clear_probe_trace_event(&tev);
}

static void fill_cache(void)
{
	struct probe_cache cache = { .fd = -1, .entries = LIST_HEAD_INIT(cache.entries) };
	struct probe_cache_entry *entry;
	struct str_node *line;

	probe_cache__scan_sdt(&cache, PROGRAM);
	for_each_probe_cache_entry(entry, (&cache)) {
		check_text(entry->spev, false);
		strlist__for_each_entry(line, entry->tevlist)
			check_definition(line->s);
	}
	probe_cache__purge(&cache);
}

static void probe_all(void)
{
	struct perf_probe_event pev = { .event = (char *)"*", .target = (char *)PROGRAM };
	struct probe_trace_event *tevs = NULL;
	int nr = probe_sdt__find_events(&pev, &tevs, /*required=*/true);

	check_probes(tevs, nr);
}

/* As perf record does for '%*:*(arg1:TYPE,$vars)', where each site keeps its own fields. */
static void define_all(struct list_head *files, const char *type)
{
	struct sdt_field fields[2];
	struct sdt_marker *marker;
	LIST_HEAD(markers);

	sdt_field__init(&fields[0], NULL, "arg1", type);
	sdt_field__init(&fields[1], NULL, "$vars", NULL);
	sdt_markers__find(&markers, files, "*", "*");
	list_for_each_entry(marker, &markers, node) {
		if (sdt_marker__select(marker, fields, ARRAY_SIZE(fields)))
			continue;
		sdt_marker__limit_text(marker);
		sdt_marker__unify_constants(marker);
		sdt_marker__warn(marker);

		for (int i = 0; i < marker->nr_probes; i++) {
			const struct sdt_probe *probe = &marker->probes[i];
			struct strbuf line = STRBUF_INIT;

			if (!sdt_site__define(probe->site, marker->group, marker->event, PROGRAM,
					      &line) &&
			    !sdt_marker__add_fields(marker, probe, /*counting=*/false, &line))
				check_definition(line.buf);
			strbuf_release(&line);
		}
	}
	sdt_markers__delete(&markers);
}

static void check_sites(const struct sdt_file *file, const u8 *data, size_t size)
{
	bool x86 = file->ehdr.e_machine == EM_X86_64 || file->ehdr.e_machine == EM_386;

	for (int i = 0; i < file->nr_sites; i++) {
		const struct sdt_site *site = &file->sites[i];

		if (!site->problem)
			assert(site->offset < size &&
			       (!x86 || data[site->offset - (data[site->offset] == 0x66)] == 0x90));
		if (site->semaphore)
			sdt_semaphore__shadow(file->elf, site->semaphore);
	}
}

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	FILE *messages = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = check_message });

	setbuf(messages, NULL);
	debug_set_file(messages);
	set_up();
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char * const types[] = { NULL, "ustring", "string[arg1]", "s8", "x8[9]" };
	static const struct print_callbacks lister = { .print_event = check_listed };
	static struct image image;
	struct sdt_file *file;
	LIST_HEAD(files);

	if (size < SELFMAG)
		return 0;
	if (memcmp(data, ELFMAG, SELFMAG)) {
		image__build(&image, (const char *)data, size);
		data = image.bytes;
		size = image.size;
	}
	write_program(data, size);

	file = sdt_files__add(&files, PROGRAM, PROGRAM);
	if (IS_ERR(file))
		return 0;

	check_sites(file, data, size);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		define_all(&files, types[i]);
	sdt_files__report_missing(&files, "app", "missing");
	sdt_files__delete(&files);

	print_sdt_markers(&lister, NULL, PROGRAM);
	fill_cache();
	probe_all();
	return 0;
}
