// SPDX-License-Identifier: GPL-2.0
/*
 * The roles of events in pairs.
 *
 * A file has each as a PERF_EVENT_UPDATE__NOTES with the event's ID, before the samples:
 *
 *   "region begin|end PAIR NEST KEY NAME"
 *
 * PAIR is a number and NEST is 0 or 1. KEY is "-" for none. NAME is the rest, and may
 * be empty.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "region.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"

#define NEEDED_SAMPLE_TYPE	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* Returns what snprintf() does. */
int region_role__format_note(const struct region_role *role, char *buf, size_t size)
{
	return snprintf(buf, size, "region %s %u %d %s %s", role->is_end ? "end" : "begin",
			role->pair, role->nest, role->key ?: "-", role->name ?: "");
}

static void role__delete(struct region_role *role)
{
	free(role->name);
	free(role->key);
	free(role);
}

void regions__delete_roles(struct regions *regions)
{
	for (int i = 0; i < regions->nr_roles; i++) {
		while (regions->roles[i]) {
			struct region_role *role = regions->roles[i];

			regions->roles[i] = role->next;
			role__delete(role);
		}
	}
	zfree(&regions->roles);
	regions->nr_roles = 0;
}

/* Adds a copy of @model, unless its event is in that pair already. */
int regions__add_role(struct regions *regions, const struct region_role *model)
{
	int idx = model->evsel->core.idx;
	struct region_role *role, **link;

	if (idx >= regions->nr_roles) {
		link = realloc(regions->roles, (idx + 1) * sizeof(*link));
		if (!link)
			return -ENOMEM;
		regions->roles = link;
		while (regions->nr_roles <= idx)
			link[regions->nr_roles++] = NULL;
	}

	for (link = &regions->roles[idx]; *link; link = &(*link)->next) {
		if ((*link)->pair == model->pair)
			return 0;
	}

	role = memdup(model, sizeof(*role));
	if (!role)
		return -ENOMEM;
	role->name = model->name ? strdup(model->name) : NULL;
	role->key = model->key ? strdup(model->key) : NULL;
	if (!role->name != !model->name || !role->key != !model->key) {
		role__delete(role);
		return -ENOMEM;
	}

	/* An event that ends one region and begins the next does so in that order. */
	if (role->is_end)
		link = &regions->roles[idx];
	role->next = *link;
	*link = role;
	return 0;
}

int regions__read_note(struct regions *regions, struct evlist *evlist,
		       const struct perf_record_event_update *ev)
{
	size_t offset = offsetof(struct perf_record_event_update, notes);
	struct region_role role = {};
	char *note, *rest, *word[5];
	int err = -EINVAL;

	if (ev->type != PERF_EVENT_UPDATE__NOTES || ev->header.size <= offset || !evlist ||
	    regions->resolved)
		return 0;

	note = strndup((const char *)ev + offset, ev->header.size - offset);
	if (!note)
		return -ENOMEM;

	rest = note;
	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = strsep(&rest, " ");

	role.evsel = evlist__id2evsel(evlist, ev->id);
	if (strcmp(word[0], "region")) {
		err = 0;
	} else if (rest && role.evsel && strtoul(word[2], NULL, 10) < REGION_MAX_PAIRS) {
		role.is_end = !strcmp(word[1], "end");
		role.pair = strtoul(word[2], NULL, 10);
		role.nest = !strcmp(word[3], "1");
		role.key = strcmp(word[4], "-") ? word[4] : NULL;
		role.name = *rest ? rest : NULL;
		err = regions__add_role(regions, &role);
	} else {
		pr_err("The note of a pair of events is damaged.\n");
	}
	free(note);
	return err;
}

/* Only the recording's own format, never this machine's */
static const struct tep_event *role__format(const struct region_role *role __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	if (role->evsel->core.attr.sample_type & PERF_SAMPLE_RAW)
		return role->evsel->tp_format;
#endif
	return NULL;
}

static int role__resolve(struct region_role *role, const char *name_by)
{
	const struct perf_event_attr *attr = &role->evsel->core.attr;
	const char *event = evsel__name(role->evsel);

	if (attr->freq || attr->sample_period != 1 || attr->write_backward ||
	    (attr->sample_type & NEEDED_SAMPLE_TYPE) != NEEDED_SAMPLE_TYPE) {
		pr_err("%s was not recorded with every hit and its time and task.\n"
		       "Record it with 'perf region record'.\n", event);
		return -EINVAL;
	}

	if (role->key && region_fields__parse(&role->key_fields, role__format(role), role->key,
					      role->is_end)) {
		region_fields__explain(role__format(role), event, role->key);
		return -EINVAL;
	}

	if (name_by && !role->is_end)
		region_fields__parse(&role->name_fields, role__format(role), name_by, false);
	return 0;
}

/* Once the events have their formats: finds the fields, or says what is wrong. */
int regions__resolve_roles(struct regions *regions)
{
	const char *name_by = regions->name_by;
	bool named = !name_by ||
		     !region_fields__parse(&regions->generic_names, NULL, name_by, false);
	const struct region_role *begin = NULL;

	regions->resolved = true;
	if (regions->choose_roles && regions->choose_roles(regions))
		return -EINVAL;

	for (int i = 0; i < regions->nr_roles; i++) {
		for (struct region_role *role = regions->roles[i]; role; role = role->next) {
			if (role__resolve(role, name_by))
				return -EINVAL;
			named |= role->name_fields.nr;
			if (!role->is_end && !begin)
				begin = role;
		}
	}
	if (named)
		return 0;

	region_fields__explain(begin ? role__format(begin) : NULL,
			       begin ? evsel__name(begin->evsel) : "a program's region", name_by);
	return -EINVAL;
}
