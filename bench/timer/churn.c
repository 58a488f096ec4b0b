// SPDX-License-Identifier: GPL-2.0
/* churn CALLS: set a thousand timers over and over, for one in four to expire. */
#include <err.h>
#include <stdlib.h>
#include <sys/timerfd.h>

#define NR_TIMERS	1000

int main(int argc, char **argv)
{
	long calls = argc == 2 ? atol(argv[1]) : 0;
	int fds[NR_TIMERS];

	if (calls <= 0)
		errx(2, "usage: churn CALLS");

	for (int i = 0; i < NR_TIMERS; i++) {
		fds[i] = timerfd_create(CLOCK_MONOTONIC, 0);
		if (fds[i] < 0)
			err(1, "timerfd_create");
	}
	while (calls--) {
		struct itimerspec spec = {
			.it_value = { random() % 4 ? 100 : 0, 500000 + random() % 100000 },
		};

		if (timerfd_settime(fds[random() % NR_TIMERS], 0, &spec, NULL))
			err(1, "timerfd_settime");
	}
	return 0;
}
