/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_UPROBE_H
#define __PERF_SDT_UPROBE_H

#include <linux/compiler.h>
#include <stdbool.h>
#include <stddef.h>

struct sdt_marker;
struct sdt_probe;

/**
 * struct sdt_uprobe - A kernel event that lasts as long as this perf
 * @next: The one that was created before it
 * @group: Its group in tracefs
 * @event: Its name in tracefs
 * @id: Its tracepoint id
 * @system: The group under which perf.data shows it
 * @format: Its format, as perf.data shows it
 */
struct sdt_uprobe {
	struct sdt_uprobe	*next;
	const char		*group;
	char			*event;
	int			id;
	char			*system;
	char			*format;
};

#ifdef HAVE_GELF_GETNOTE_SUPPORT
bool sdt_marker__same_fields(const struct sdt_marker *marker, const struct sdt_probe *a,
			     const struct sdt_probe *b);
const struct sdt_uprobe *sdt_uprobe__create(const struct sdt_marker *marker,
					    const struct sdt_probe *model);
const struct sdt_uprobe *sdt_uprobes__first(void);
void sdt_uprobes__remove(void);
#else
static inline const struct sdt_uprobe *sdt_uprobes__first(void)
{
	return NULL;
}

static inline void sdt_uprobes__remove(void)
{
}
#endif

#endif /* __PERF_SDT_UPROBE_H */
