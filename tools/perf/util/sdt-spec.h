/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_SPEC_H
#define __PERF_SDT_SPEC_H

#include <stdbool.h>
#include <stddef.h>

struct evsel;

/**
 * struct sdt_spec - The parts of %PROVIDER:NAME[(ARGS)][@PATH]
 * @provider: A glob
 * @name: A glob
 * @args: The text between the parentheses, or NULL
 * @path: The path without its escapes, or NULL
 */
struct sdt_spec {
	char	*provider;
	char	*name;
	char	*args;
	char	*path;
};

size_t sdt_spec__length(const char *text);
const char *sdt_spec__parse(struct sdt_spec *spec, const char *text);
void sdt_spec__exit(struct sdt_spec *spec);

bool evsel__is_unresolved_sdt(const struct evsel *evsel);

#endif /* __PERF_SDT_SPEC_H */
