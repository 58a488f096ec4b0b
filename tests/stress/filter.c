// SPDX-License-Identifier: GPL-2.0
/* Random filters on a hit's sequence number, and which hits they should pass. */
#include "stress.h"

static void write_test(const struct filter *f, const char *seq, char *text, size_t size)
{
	switch (f->kind) {
	case PASS_INSIDE:
		snprintf(text, size, "%s >= %u && %s < %u", seq, f->a, seq, f->b);
		break;
	case PASS_OUTSIDE:
		snprintf(text, size, "(%s < %u || %s >= %u)", seq, f->a, seq, f->b);
		break;
	case PASS_BITS:
		snprintf(text, size, "%s & %u", seq, f->a);
		break;
	case PASS_OTHERS:
		snprintf(text, size, "%s != %u", seq, f->a);
		break;
	case PASS_STRING:
		snprintf(text, size, "text == \"%s\"", text_of(f->a));
		break;
	case PASS_GLOB:
		snprintf(text, size, "text ~ \"n*d\"");
		break;
	case PASS_ELEMENT:
		snprintf(text, size, "digits[%u] == %u", f->a % 2, f->b % 4);
		break;
	default:
		*text = '\0';
	}
}

bool filter_passes(const struct filter *f, unsigned int seq)
{
	switch (f->kind) {
	case PASS_INSIDE:
		return seq >= f->a && seq < f->b;
	case PASS_OUTSIDE:
		return seq < f->a || seq >= f->b;
	case PASS_BITS:
		return seq & f->a;
	case PASS_OTHERS:
		return seq != f->a;
	case PASS_STRING:
		return seq % 2 == f->a % 2;
	case PASS_GLOB:
		return seq % 2 == 0;
	case PASS_ELEMENT:
		return digit_of(seq, f->a % 2) == f->b % 4;
	default:
		return true;
	}
}

unsigned int filter_count(const struct filter *f, unsigned int hits)
{
	unsigned int count = 0;

	for (unsigned int seq = 0; seq < hits; seq++)
		count += filter_passes(f, seq);
	return count;
}

/* With an @owner, the filter also rejects the hits of everybody else. */
void filter_choose(struct filter *f, const struct source *source, pid_t owner)
{
	char test[96];

	f->kind = PASS_ALL;
	if (source->seq && one_in(2))
		f->kind = below(source->module ? NR_FILTERS : PASS_STRING);
	f->a = below(MAX_HITS / 4);
	f->b = f->a + below(MAX_HITS / 2);
	write_test(f, source->seq, test, sizeof(test));

	if (owner)
		snprintf(f->text, sizeof(f->text), "%s == %d%s%s", source->owner ?: "common_pid",
			 owner, *test ? " && " : "", test);
	else
		snprintf(f->text, sizeof(f->text), "%s", test);
}
