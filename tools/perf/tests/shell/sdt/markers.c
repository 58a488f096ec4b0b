// SPDX-License-Identifier: GPL-2.0
/* Markers with every kind of argument. The lines printed are the oracle. */
#include <stdio.h>
#include <sys/sdt.h>

#include "oracle.h"

#define OPAQUE __attribute__((noipa))

static int in_data = -77;
static long in_bss[4];

static OPAQUE void fire_integers(long long v)
{
	signed char a = v;
	unsigned char b = v;
	short c = v;
	unsigned short d = v;
	int e = v;
	unsigned int f = v;
	unsigned long long h = v;

	STAP_PROBE8(oracle, integers, a, b, c, d, e, f, v, h);
	printf("integers arg1=%d arg2=%u arg3=%d arg4=%u arg5=%d arg6=%u arg7=%lld arg8=%llu\n",
	       a, b, c, d, e, f, v, h);
}

static OPAQUE void fire_constants(void)
{
	STAP_PROBE4(oracle, constants, -5, 4000000000U, (signed char)-1, -(1L << 30));
	printf("constants arg1=-5 arg2=4000000000 arg3=-1 arg4=-1073741824\n");
}

static OPAQUE void fire_globals(void)
{
	STAP_PROBE2(oracle, globals, in_data, in_bss[2]);
	printf("globals arg1=%d arg2=%ld\n", in_data, in_bss[2]);
}

static OPAQUE void fire_sites(int narrow, long wide)
{
	STAP_PROBE1(oracle, many__sites, narrow);
	printf("many__sites arg1=%d\n", narrow);
	STAP_PROBE1(oracle, many__sites, wide);
	printf("many__sites arg1=%ld\n", wide);
	STAP_PROBE2(oracle, many__sites, narrow, wide);
	printf("many__sites arg1=%d arg2=%ld\n", narrow, wide);
	STAP_PROBE1(oracle, many__sites, 7);
	printf("many__sites arg1=7\n");
}

static OPAQUE void fire_text(const char *word, int number)
{
	STAP_PROBE2(oracle, text, word, number);
	/* perf shows a number in hexadecimal if it looks like a pointer. */
	printf((unsigned long long)(unsigned long)word >> 46 ? "text arg1=%#lx arg2=%d\n" :
							       "text arg1=%lu arg2=%d\n",
	       (unsigned long)word, number);
}

OPAQUE void fire_tick(int value)
{
	STAP_PROBE1(oracle, tick, value);
}

void fire_all(int one)
{
	fire_integers(-one);
	fire_integers(0x0123456789abcdefLL * one);
	fire_constants();
	in_data -= one;
	in_bss[2] -= 1000 * one;
	fire_globals();
	fire_sites(-3 * one, -2000000000L * one);
	fire_text("hello, world", one);
	fire_guarded(one);
}
