/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Regions: named stretches of time, from a begin to an end.
 *
 * There are two sources:
 *
 *  - A program calls perf_region_begin() and perf_region_end() of perf_mark.h.
 *    The recording then has injected records of the kinds PERF_MARK_BEGIN and
 *    PERF_MARK_END. These regions nest.
 *
 *  - A *pair* is two events, of which one begins a region and the other ends it.
 *    What an event does in a pair is its *role*. 'perf region record' writes the
 *    roles into the file as notes (pairs.c). An end belongs to the last begin in
 *    the same thread or, if the pair has a *key*, to the last with the same values
 *    in those fields (fields.c).
 *
 * The session shows each record to track.c, which keeps only the regions that are
 * open. A region is closed in one of the ways of enum region_outcome, and is then
 * given to the tool and freed. 'perf region' is built on that. The tools that
 * show samples look up the region that each is in (profile.c).
 *
 * A begin and an end must never be paired across anything that may be missing. So
 * the regions of pairs are discarded when a ring buffer reports a loss or the
 * recorder a PERF_MARK_GAP, and a program's when it reports that it has failed to
 * send. The kernel reports a loss late, so a tool that shows durations must look
 * for losses beforehand, or have the recorder report full ring buffers as gaps.
 */
#ifndef __PERF_REGION_H
#define __PERF_REGION_H

#include <stdbool.h>
#include <sys/types.h>

#include <linux/list.h>
#include <linux/types.h>

#include "util/hashmap.h"
#include "util/time-map.h"

struct evlist;
struct evsel;
struct machine;
struct option;
struct perf_record_event_update;
struct perf_sample;
struct region_path;
struct strbuf;
struct strlist;
struct tep_event;
struct tep_format_field;
union perf_event;

#define REGION_MAX_PAIRS	16
#define REGION_MAX_FIELDS	8

/* fields.c */

/* Some fields of an event. Any event also has "comm", "pid", "tid" and "cpu". */
struct region_fields {
	int	nr;
	struct region_field {
		const struct tep_format_field	*format;
		int				generic;
	} all[REGION_MAX_FIELDS];
};

/* What a field is read from */
struct region_hit {
	struct machine	*machine;
	pid_t		pid, tid;
	int		cpu;
	const void	*raw;
	u32		raw_size;
};

enum region_value {
	REGION_VALUE_NULL,
	REGION_VALUE_NUMBER,
	REGION_VALUE_TEXT,
};

typedef void (*region_field_cb)(const char *name, enum region_value type, const char *value,
				void *data);

int region_fields__parse(struct region_fields *fields, const struct tep_event *format,
			 const char *names, bool is_end);
void region_fields__explain(const struct tep_event *format, const char *event, const char *names);
int region_fields__format(const struct region_fields *fields, const struct region_hit *hit,
			  bool as_key, struct strbuf *buf);
int region_hit__iterate_fields(const struct region_hit *hit, const struct tep_event *format,
			       region_field_cb cb, void *data);
const char *region_hit__comm(const struct region_hit *hit);

/* pairs.c */

/**
 * struct region_role - what an event does in a pair
 * @next: another role of the same event
 * @evsel: the event
 * @pair: the pair's number, from 0
 * @is_end: the event ends regions
 * @nest: a second begin leaves the first open
 * @name: of the regions, or NULL for that of the event
 * @key: FIELD[=END_FIELD],... or NULL
 * @key_fields: those fields
 * @name_fields: the fields that regions are named by; none if the event lacks them
 */
struct region_role {
	struct region_role	*next;
	struct evsel		*evsel;
	unsigned int		pair;
	bool			is_end, nest;
	char			*name, *key;
	struct region_fields	key_fields, name_fields;
};

struct regions;

int region_role__format_note(const struct region_role *role, char *buf, size_t size);
int regions__add_role(struct regions *regions, const struct region_role *role);
int regions__read_note(struct regions *regions, struct evlist *evlist,
		       const struct perf_record_event_update *ev);
int regions__resolve_roles(struct regions *regions);
void regions__delete_roles(struct regions *regions);

/* track.c */

enum region_outcome {
	REGION_ENDED,
	/* A second begin, an exit, an exec or the end of the recording came first. */
	REGION_UNENDED,
	/* Its end may have been lost. */
	REGION_DISCARDED,
};

/**
 * struct region - a region that is open
 * @node: in its thread's list, or in regions::keyed
 * @outer: the region of the same source, and thread or key, that it is nested in
 * @role: of the event that began it; NULL if the program did
 * @source: the name that the program or the pair gives it
 * @name: the same, or the values of regions::name_by
 * @key: its key in regions::by_key, or NULL
 * @start: the time of its begin
 * @hit: its begin, with a copy of the fields
 * @path: it and the regions of its thread that began before it; for profile.c
 */
struct region {
	struct list_head		node;
	struct region			*outer;
	const struct region_role	*role;
	const char			*source, *name;
	char				*key;
	u64				start;
	struct region_hit		hit;
	const struct region_path	*path;
};

/**
 * struct region_thread - the open regions of a thread
 * @open: all of them, the latest last
 * @innermost: for each pair, and last for the program
 * @failures: from the id of the thread's last PERF_MARK_BEGIN or PERF_MARK_END
 * @has_marked: there has been one
 * @history: the path of its latest region; for profile.c
 */
struct region_thread {
	struct list_head	open;
	struct region		*innermost[REGION_MAX_PAIRS + 1];
	u64			failures;
	bool			has_marked;
	struct time_map		history;
};

/**
 * struct regions - the regions of a session
 * @closed: gets each region when it is closed at @time; may be NULL
 * @choose_roles: may change the roles before they are resolved; may be NULL
 * @priv: for those two
 * @name_by: FIELD,... to name regions by, or NULL
 * @from: the events of pairs count from this time
 * @until: and up to this one, unless it is 0
 * @nr_events: how many begins and ends there have been
 * @nr_unbegun: how many ends had no begin
 * @nr_failures: how often a thread was seen to have failed to send
 * @nr_waits: how often one had to wait for perf
 * @nr_gaps: how many PERF_MARK_GAP there have been
 * @machine: the host
 * @roles: for each event, by its index
 * @nr_roles: the length of @roles
 * @resolved: regions__resolve_roles() has been called
 * @refused: and has failed, which ends the session
 * @generic_names: what @name_by means for the program's regions
 * @threads: a struct region_thread for each tid
 * @by_key: the innermost region for each key
 * @keyed: all regions that have a key
 * @paths: every struct region_path; NULL unless samples are looked up
 * @names: the names in those
 * @error: a failure to note that a region was closed
 */
struct regions {
	void			(*closed)(struct regions *regions, const struct region *region,
					  enum region_outcome outcome, u64 time);
	int			(*choose_roles)(struct regions *regions);
	void			*priv;
	const char		*name_by;
	u64			from, until;
	u64			nr_events, nr_unbegun, nr_failures, nr_waits, nr_gaps;

	struct machine		*machine;
	struct region_role	**roles;
	int			nr_roles;
	bool			resolved, refused;
	struct region_fields	generic_names;
	struct hashmap		threads, by_key;
	struct list_head	keyed;
	struct hashmap		*paths;
	struct strlist		*names;
	int			error;
};

/* The session feeds machine->regions from then on, and the machine owns it. */
struct regions *machine__track_regions(struct machine *machine);
int regions__process(struct regions *regions, union perf_event *event, struct perf_sample *sample);
void regions__finish(struct regions *regions);
void regions__delete(struct regions *regions);
struct region_thread *regions__find_thread(struct regions *regions, pid_t tid, int cpu);

/* profile.c */

/**
 * struct region_conf - what a tool that shows samples wants of regions
 * @wanted: it shows each sample's region
 * @filter: the escaped names of --region, or NULL
 * @name_by: the fields of --region-field, or NULL
 */
extern struct region_conf {
	bool		wanted;
	struct strlist	*filter;
	const char	*name_by;
} region_conf;

#define OPT_REGION \
	OPT_CALLBACK(0, "region", NULL, "name", "Only consider samples within this region", \
		     region_filter__parse)
#define OPT_REGION_FIELD \
	OPT_STRING(0, "region-field", &region_conf.name_by, "field", \
		   "Name each region by this field of its first event")

int machine__profile_regions(struct machine *machine);
const char *machine__region(struct machine *machine, const struct perf_sample *sample);
int region_filter__parse(const struct option *opt, const char *str, int unset);
bool region_filter__skip(struct machine *machine, const struct perf_sample *sample);
int region_filter__check(struct machine *machine);

int region_thread__changed(struct regions *regions, struct region_thread *thread,
			   struct list_head *first, u64 time);
void regions__delete_paths(struct regions *regions);

#endif /* __PERF_REGION_H */
