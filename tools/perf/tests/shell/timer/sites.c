// SPDX-License-Identifier: GPL-2.0
/* Two places that wait, with the C library between them and the kernel. */
#include <poll.h>
#include <unistd.h>

#define noinline __attribute__((__noinline__))

static noinline int nap(void)
{
	return !usleep(1000);		/* site */
}

static noinline int wait_for_input(void)
{
	return !poll(NULL, 0, 1);	/* site */
}

int main(void)
{
	return nap() + nap() + nap() + wait_for_input() != 4;
}
