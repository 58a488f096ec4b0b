/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_SELECT_H
#define __PERF_SDT_SELECT_H

#include "sdt-arg.h"

struct sdt_marker;

/**
 * struct sdt_field - An argument that the user asks for
 * @name: The name to give it
 * @type: The type to give it, or "" for its own
 * @number: N of argN, or 0 for all the arguments that no other field takes
 */
struct sdt_field {
	char	name[SDT_ARG_NAME_SIZE];
	char	type[SDT_ARG_TYPE_SIZE];
	int	number;
};

const char *sdt_field__init(struct sdt_field *field, const char *name, const char *arg,
			    const char *type);
int sdt_marker__select(struct sdt_marker *marker, const struct sdt_field *fields, int nr_fields);

#endif /* __PERF_SDT_SELECT_H */
