// SPDX-License-Identifier: GPL-2.0
/* An ftrace instance that joins and leaves the events that perf is using. */
#include <sys/stat.h>

#include "stress.h"

static char instance[64];

static void set(const struct source *source, const char *file, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/events/%s/%s", instance, source->event, file);
	errno = -tp_write_file(path, text);
	if (errno)
		tp_die("'%s' to %s: %m", text, path);
}

static long field(const char *line, const char *name)
{
	const char *at;
	char key[16];

	snprintf(key, sizeof(key), " %s=", name);
	at = strstr(line, key);
	return at ? atol(at + strlen(key)) : -1;
}

static void settle(const struct round *round, const struct filter *filter)
{
	unsigned int records = 0, distinct = 0;
	char path[PATH_MAX], line[512];
	bool seen[MAX_HITS] = {};
	FILE *pipe;

	snprintf(path, sizeof(path), "%s/trace_pipe", instance);
	pipe = fdopen(tp_must(open(path, O_RDONLY | O_NONBLOCK)), "r");
	while (fgets(line, sizeof(line), pipe)) {
		unsigned long seq = field(line, round->source.seq);

		records++;
		if (field(line, round->source.owner) == round->owner && seq < round->hits &&
		    filter_passes(filter, seq) && !seen[seq]) {
			seen[seq] = true;
			distinct++;
		}
	}
	fclose(pipe);

	snprintf(line, sizeof(line), "%s, filter '%s'", round->source.event, filter->text);
	balance(FTRACE_RECORDS, records, 0, filter_count(filter, round->hits), line);
	balance(FTRACE_SEQS, distinct, 0, records, line);
}

/* The worker's own perf events get the same hits. BPF hides none from ftrace. */
static void listen_once(bool stay_enabled)
{
	static const enum deed sources[] = { ON_MODULE, ON_VEILED, ON_STATIC };
	struct round round = { DO_FTRACE };
	struct filter filter;

	source_get(&round.source, sources[below(ARRAY_SIZE(sources))]);
	filter_choose(&filter, &round.source, getpid());
	set(&round.source, "filter", filter.text);
	set(&round.source, "enable", "1");
	round_open(&round);
	round_fire(&round);
	if (!stay_enabled)
		set(&round.source, "enable", "0");
	settle(&round, &filter);
	round_settle(&round);
	round_close(&round);
}

void do_ftrace(void)
{
	snprintf(instance, sizeof(instance), TP_TRACEFS "/instances/stress_%d", getpid());
	tp_must(mkdir(instance, 0700));
	for (int left = below(8); left >= 0; left--)
		listen_once(!left && one_in(2));
	tp_must(rmdir(instance));
}
