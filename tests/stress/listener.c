// SPDX-License-Identifier: GPL-2.0
/* One perf event of a random kind, on each of a round's CPUs, and its balances. */
#include "stress.h"
#include "lib/missed.h"

static void choose(struct listener *l, const struct round *round)
{
	struct perf_event_attr *attr = &l->attr;

	*l = (struct listener) { .attr = round->source.attr };
	l->kind = one_in(3) ? AS_COUNTER : AS_DIRECT + below(3);
	attr->disabled = 1;
	attr->inherit = round->inherit;
	attr->read_format = PERF_FORMAT_LOST;

	/* With a filter, the missed hits would be only an upper bound. */
	if (round->hides)
		attr->bypass_bpf = one_in(3);
	else
		filter_choose(&l->filter, &round->source, round->crowded ? round->owner : 0);

	if (l->kind == AS_COUNTER)
		return;
	attr->sample_period = 1;
	attr->sample_type = PERF_SAMPLE_RAW;
	if (one_in(2))
		attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	if (one_in(3))
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* The direct path does not know this field. */
	if (l->kind == AS_GENERAL)
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
}

static void open_on(struct listener *l, const struct round *round, int cpu,
		    const struct listener *leader)
{
	int i = l->nr_events++;
	int fd = tp_must(tp_try_open(l->attr, round->pid, cpu, leader ? leader->fds[i] : -1,
				     round->flags));

	l->fds[i] = fd;
	if (*l->filter.text)
		tp_set_filter(fd, "%s", l->filter.text);
	if (l->kind != AS_COUNTER)
		l->rings[i] = tp_map(fd, 1 << below(4), false);
	/* The file has no owner, so nobody gets the signal. */
	if (l->kind == AS_OVERFLOW)
		tp_must(fcntl(fd, F_SETFL, O_ASYNC));
	tp_enable(fd);
}

void listener_open(struct listener *l, const struct round *round, const struct listener *leader)
{
	choose(l, round);
	if (!round->cpus)
		open_on(l, round, -1, leader);
	for (int cpu = 0; cpu < NR_GUEST_CPUS; cpu++) {
		if (round->cpus & 1 << cpu)
			open_on(l, round, cpu, leader);
	}

	did(round->source.deed, 1);
	did(l->kind, 1);
	did(WITH_CALLCHAIN, !!(l->attr.sample_type & PERF_SAMPLE_CALLCHAIN));
	did(WITH_FILTER, l->filter.kind != PASS_ALL);
	did(WITH_GROUP, !!leader);
	did(WITH_BYPASS, l->attr.bypass_bpf);
}

static void take_sample(struct listener *l, const struct round *round, const union tp_record *rec)
{
	const struct source *source = &round->source;
	struct tp_sample sample = tp_parse(rec, l->attr.sample_type);
	__u64 seq;

	l->samples++;
	if (l->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !sample.nr_ips)
		tp_die("an empty callchain among the %s", deed_name(source->deed));
	if (!source->seq)
		return;

	seq = tp_value(sample.raw, source->seq_field);
	if (tp_value(sample.raw, source->owner_field) == round->owner && seq < round->hits &&
	    filter_passes(&l->filter, seq) && !l->seen[seq]) {
		l->seen[seq] = true;
		l->distinct++;
	}
}

void listener_drain(struct listener *l, const struct round *round)
{
	union tp_record rec;

	for (int i = 0; i < l->nr_events && l->kind != AS_COUNTER; i++) {
		while (tp_next(&l->rings[i], &rec)) {
			if (rec.header.type != PERF_RECORD_LOST)
				take_sample(l, round, &rec);
		}
	}
}

/* All the round's hits must have been made. */
void listener_settle(struct listener *l, const struct round *round)
{
	__u64 due = filter_count(&l->filter, round->hits);
	__u64 count = 0, lost = 0, hidden = 0, missed = 0;
	char what[512];

	listener_drain(l, round);
	for (int i = 0; i < l->nr_events; i++) {
		struct tally tally = read_tally(l->fds[i]);

		if ((tally.count | tally.bpf | tally.recursion | tally.size | tally.self) < 0)
			tp_die("cannot read an event's count and missed hits");
		count += tally.count;
		hidden += tally.bpf;
		missed += tally.bpf + tally.recursion + tally.size + tally.self;
		lost += tp_read(l->fds[i], 1);
	}
	snprintf(what, sizeof(what), "%s, %s, %s, sample_type %#llx, filter '%s', %llu missed",
		 deed_name(round->activity), deed_name(round->source.deed), deed_name(l->kind),
		 l->attr.sample_type, l->filter.text, missed);

	if (*l->filter.text) {
		balance(FILTERED_COUNTS, count, 0, due, what);
	} else {
		balance(COUNTS, count, missed, due, what);
		if (!round->hides || l->attr.bypass_bpf)
			balance(UNHIDDEN, count, 0, due, what);
		else if (round->hides == HIDES_ALL)
			balance(HIDDEN, hidden, 0, due, what);
		due -= missed;
	}

	if (l->kind == AS_COUNTER)
		return;
	balance(SAMPLES, l->samples, lost, due, what);
	if (round->source.seq)
		balance(SAMPLE_SEQS, l->distinct, 0, l->samples, what);
	did(SAW_LOST, lost);
}

/* Either the mapping or the descriptor is the last to hold the event. */
void listener_close(struct listener *l)
{
	for (int i = 0; i < l->nr_events; i++) {
		bool unmap_first = one_in(2);

		if (l->kind != AS_COUNTER && unmap_first)
			tp_unmap(&l->rings[i]);
		tp_must(close(l->fds[i]));
		if (l->kind != AS_COUNTER && !unmap_first)
			tp_unmap(&l->rings[i]);
	}
}
