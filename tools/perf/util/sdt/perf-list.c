// SPDX-License-Identifier: GPL-2.0
/* perf list sdt FILE, and perf list sdt -p PID */
#include <string.h>
#include <linux/err.h>
#include <linux/list_sort.h>

#include "internal.h"
#include "print-events.h"
#include "strbuf.h"
#include "target.h"

static const char *sdt_arg__type_name(const struct sdt_arg *arg)
{
	if (arg->problem)
		return "unavailable";
	if (arg->is_float)
		return arg->size == 8 ? "double" : "float";
	return arg->type[0] == 'b' ? "u8" : arg->type;
}

/* Such as "arg1:s32|s64", where the sites differ. */
static int describe_arg(const struct sdt_marker *marker, int n, struct strbuf *buf)
{
	int err = strbuf_addf(buf, "arg%d", n + 1);

	for (int i = 0; !err && i < marker->nr_probes; i++) {
		const char *type = sdt_arg__type_name(&marker->probes[i].args[n]);
		int first = 0;

		while (strcmp(type, sdt_arg__type_name(&marker->probes[first].args[n])))
			first++;
		if (first == i)
			err = strbuf_addf(buf, "%c%s", i ? '|' : ':', type);
	}
	return err ?: strbuf_addstr(buf, ", ");
}

static int describe(const struct sdt_marker *marker, struct strbuf *buf)
{
	bool semaphore = false;
	int err = 0;

	for (int n = 0; !err && n < marker->nr_args; n++)
		err = describe_arg(marker, n, buf);
	for (int i = 0; i < marker->nr_probes; i++)
		semaphore |= marker->probes[i].site->semaphore != 0;

	return err ?: strbuf_addf(buf, "%d site%s%s", marker->nr_probes,
				  marker->nr_probes == 1 ? "" : "s",
				  semaphore ? ", semaphore" : "");
}

/* The long description adds each site's offset and operands. */
static int describe_sites(const struct sdt_marker *marker, struct strbuf *buf)
{
	int err = describe(marker, buf);

	for (int i = 0; !err && i < marker->nr_probes; i++) {
		const struct sdt_site *site = marker->probes[i].site;

		err = strbuf_addf(buf, "\n%#llx%s%s", (unsigned long long)site->offset,
				  *site->operands ? ": " : "", site->operands);
	}
	return err;
}

static int print_marker(const struct print_callbacks *print_cb, void *print_state,
			struct sdt_marker *marker, const char *topic)
{
	struct strbuf name = STRBUF_INIT, desc = STRBUF_INIT, long_desc = STRBUF_INIT;
	int err;

	if (marker->nr_refused)
		pr_warning("Warning: %%%s:%s has a site that cannot be probed: %s\n",
			   marker->provider, marker->name, marker->refused->problem);

	sdt_marker__unify_constants(marker);
	err = strbuf_addf(&name, "%%%s:%s", marker->provider, marker->name) ?:
	      describe(marker, &desc) ?: describe_sites(marker, &long_desc);
	if (!err)
		print_cb->print_event(print_state, topic, /*pmu_name=*/NULL,
				      PERF_TYPE_TRACEPOINT, name.buf, /*event_alias=*/NULL,
				      /*scale_unit=*/NULL, /*deprecated=*/false, "SDT event",
				      desc.buf, long_desc.buf, /*encoding_desc=*/NULL);

	strbuf_release(&name);
	strbuf_release(&desc);
	strbuf_release(&long_desc);
	return err;
}

static int cmp_markers(void *priv __maybe_unused, const struct list_head *a,
		       const struct list_head *b)
{
	const struct sdt_marker *x = list_entry(a, struct sdt_marker, node);
	const struct sdt_marker *y = list_entry(b, struct sdt_marker, node);

	return strcmp(x->provider, y->provider) ?: strcmp(x->name, y->name);
}

/* List the markers of @file, under its name if @titled. */
static int print_file(const struct print_callbacks *print_cb, void *print_state,
		      struct sdt_file *file, bool titled)
{
	const char *topic = titled ? file->name : NULL;
	struct list_head *place = file->node.prev;
	struct sdt_marker *marker;
	LIST_HEAD(markers);
	LIST_HEAD(alone);
	int err;

	list_move(&file->node, &alone);
	err = sdt_markers__find(&markers, &alone, "*", "*");
	list_move(&file->node, place);

	list_sort(NULL, &markers, cmp_markers);
	list_for_each_entry(marker, &markers, node)
		err = err ?: print_marker(print_cb, print_state, marker, topic);
	sdt_markers__delete(&markers);
	return err ?: file->damaged ? -EINVAL : 0;
}

static bool have_sites(struct list_head *files)
{
	struct sdt_file *file;

	list_for_each_entry(file, files, node) {
		if (file->nr_sites)
			return true;
	}
	return false;
}

static int print_files(const struct print_callbacks *print_cb, void *print_state,
		       struct list_head *files)
{
	struct sdt_file *file;
	int err = 0;

	list_for_each_entry(file, files, node)
		err = print_file(print_cb, print_state, file, /*titled=*/true) ?: err;
	return err;
}

int print_sdt_markers(const struct print_callbacks *print_cb, void *print_state, const char *path)
{
	struct sdt_file *first, *file;
	const char *no_command = NULL;
	LIST_HEAD(files);
	int err = sdt_files__add_listed(&files, path);

	if (err)
		return err;

	first = list_first_entry(&files, struct sdt_file, node);
	if (first->nr_sites || first->damaged) {
		err = print_file(print_cb, print_state, first, /*titled=*/false);
		file = first;
		list_for_each_entry_continue(file, &files, node) {
			if (file->nr_sites)
				pr_warning("There are more markers in %s.\n", file->name);
		}
	} else {
		sdt_files__add_near(&files, NULL, &no_command);
		pr_warning("%s has no SDT markers%s.\n", first->name,
			   have_sites(&files) ? ". These are in libraries that it may load" : "");
		err = print_files(print_cb, print_state, &files);
	}

	sdt_files__delete(&files);
	return err;
}

int print_sdt_process(const struct print_callbacks *print_cb, void *print_state, const char *pids)
{
	struct target target = { .pid = pids };
	const char *no_command = NULL;
	LIST_HEAD(files);
	int err = sdt_files__add_target(&files, &target, &no_command);

	if (!err && !have_sites(&files))
		pr_warning("Process %s has mapped no file with SDT markers.\n", pids);
	err = err ?: print_files(print_cb, print_state, &files);
	sdt_files__delete(&files);
	return err;
}
