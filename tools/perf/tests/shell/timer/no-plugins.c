// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into perf script. libtraceevent's hrtimer plugin replaces the
 * kernel's print format, and nothing else keeps perf from loading it.
 */
#include <stddef.h>

struct tep_handle;

struct tep_plugin_list *tep_load_plugins(struct tep_handle *tep)
{
	return NULL;
}
