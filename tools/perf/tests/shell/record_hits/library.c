// SPDX-License-Identifier: GPL-2.0
/* Built many times, with other build IDs. It has no code that runs when it is loaded. */

void touch(char *page)
{
	*page = 1;
}

void call(void (*callee)(char *), char *page)
{
	callee(page);
}
