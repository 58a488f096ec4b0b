// SPDX-License-Identifier: GPL-2.0
/*
 * Consumers come and go while every CPU fires numbered hits. Each CPU reads
 * back a batch before it fires the next, so no ring can overflow however slow
 * the machine is, and a consumer that stays must have exactly that batch.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "single_eval.h"

#define BATCH	200
#define CYCLES	2

static struct consumer *stayers[2];
static atomic_uint batches[CPUS];
static atomic_bool finished;
static pthread_t threads[CPUS];

static void *stream(void *arg)
{
	int cpu = (long)arg;

	tp_pin(0, cpu);
	for (__u32 seq = 0; !finished; seq += BATCH) {
		ask((struct request) { HIT, BATCH, seq });
		for (int s = 0; s < ARRAY_SIZE(stayers) && stayers[s]; s++) {
			struct record *records = stayers[s]->cpu[cpu].records;
			int nr = drain(stayers[s], cpu);

			for (int i = 0; i < nr; i++)
				check_hit(&records[i], seq + i, 0);
			EQUAL(nr, BATCH);
		}
		batches[cpu]++;
	}
	return NULL;
}

static void start_stream(void)
{
	for (long cpu = 0; cpu < CPUS; cpu++)
		REQUIRE(!pthread_create(&threads[cpu], NULL, stream, (void *)cpu));
}

static void stop_stream(void)
{
	finished = true;
	for (int cpu = 0; cpu < CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
}

/* Wait for a whole batch on each CPU under the present set of consumers. */
static void settle(void)
{
	unsigned int start[CPUS];

	for (int cpu = 0; cpu < CPUS; cpu++)
		start[cpu] = batches[cpu];
	for (int cpu = 0; cpu < CPUS; cpu++) {
		while (batches[cpu] - start[cpu] < 2)
			usleep(1000);
	}
}

/*
 * Each letter of @steps toggles something: p is a perf event, x and y the
 * event in an instance, and o some other probe.
 */
static void churn(const char *steps)
{
	struct consumer *c[128] = {};
	bool on[128] = {};

	c['x'] = instance_open("b", HIT_EVENT, NULL);
	c['y'] = instance_open("c", HIT_EVENT, "seq & 1");
	consumer_stop(c['x']);
	consumer_stop(c['y']);
	start_stream();

	for (int cycle = 0; cycle < CYCLES; cycle++) {
		tp_pin(0, cycle % CPUS);
		for (const char *step = steps; *step; step++) {
			int s = *step;

			on[s] = !on[s];
			if (s == 'x' || s == 'y')
				instance_write_event(c[s], "enable", on[s] ? "1" : "0");
			else if (s == 'o')
				ask((struct request) { on[s] ? ADD_PROBE : REMOVE_PROBE });
			else if (!on[s])
				consumer_close(c[s]);
			else
				c[s] = perf_open(HIT_EVENT, NULL, -1);

			/* The second cycle does not wait, so that changes overlap. */
			if (cycle != 1)
				settle();
		}
	}

	settle();
	stop_stream();
}

static void perf_stays(void)
{
	stayers[0] = perf_open(HIT_EVENT, NULL, -1);
	churn("xxxyxypxpxoxxo");
}

static void instance_stays(void)
{
	stayers[0] = instance_open("a", HIT_EVENT, NULL);
	churn("ppxxpxpxxpxpoppoxoxo");
}

static void both_stay(void)
{
	stayers[0] = instance_open("a", HIT_EVENT, NULL);
	stayers[1] = perf_open(HIT_EVENT, NULL, -1);
	churn("xxxyxyppoo");
}

/* With nobody staying, what can go wrong shows in the kernel's log. */
static void nobody_stays(void)
{
	churn("pxpxxpxpxyxypxxp");
	EQUAL(ask((struct request) { HIT, BATCH }), 0);
}

static void instance_removed(void)
{
	stayers[0] = instance_open("a", HIT_EVENT, NULL);
	stayers[1] = perf_open(HIT_EVENT, NULL, -1);
	instance_open("c", HIT_EVENT, "seq & 1");
	start_stream();
	settle();
	remove_instance("c");
	settle();
	stop_stream();
}

const struct test stream_tests[] = {
	{ "perf sees each hit of a stream once while others come and go", perf_stays },
	{ "an instance sees each hit of a stream once while others come and go", instance_stays },
	{ "both see each hit of a stream once while others come and go", both_stay },
	{ "no probe is left when all have come and gone under a stream", nobody_stays },
	{ "an instance is removed under a stream, with its event enabled", instance_removed },
	{}
};
