/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_MARKER_H
#define __PERF_SDT_MARKER_H

#include "sdt-arg.h"
#include "sdt-file.h"

struct strbuf;

/* A site that can be probed, with as many arguments as its marker has. */
struct sdt_probe {
	const struct sdt_site	*site;
	struct sdt_arg		*args;
};

/**
 * struct sdt_marker - All the sites that have one provider and name
 * @node: For the caller's list
 * @provider: The provider, which belongs to a site
 * @name: The name, likewise
 * @group: "sdt_" and @provider, as an identifier
 * @event: @name as an identifier
 * @nr_args: The most arguments that any site has
 * @nr_probes: The number of sites that can be probed
 * @probes: Those sites
 * @nr_refused: The number of sites that cannot
 * @refused: The first of those
 */
struct sdt_marker {
	struct list_head	node;
	const char		*provider;
	const char		*name;
	char			group[SDT_EVENT_NAME_SIZE];
	char			event[SDT_EVENT_NAME_SIZE];
	int			nr_args;
	int			nr_probes;
	struct sdt_probe	*probes;
	int			nr_refused;
	const struct sdt_site	*refused;
};

int sdt_markers__find(struct list_head *markers, struct list_head *files,
		      const char *provider, const char *name);
void sdt_markers__delete(struct list_head *markers);

void sdt_marker__unify_constants(struct sdt_marker *marker);
void sdt_marker__keep_common_args(struct sdt_marker *marker);
void sdt_marker__warn(const struct sdt_marker *marker);
int sdt_marker__define(const struct sdt_marker *marker, const struct sdt_probe *probe,
		       const char *group, const char *event, const char *path,
		       struct strbuf *buf);

#endif /* __PERF_SDT_MARKER_H */
