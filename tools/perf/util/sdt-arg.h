/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_ARG_H
#define __PERF_SDT_ARG_H

#include <stdbool.h>
#include <linux/types.h>

struct sdt_site;

/* sys/sdt.h stops at 12. This many still fit in one probe definition. */
#define SDT_MAX_ARGS		32
/* The kernel's limit for the name of a field, with the NUL */
#define SDT_ARG_NAME_SIZE	33
#define SDT_ARG_TYPE_SIZE	12

enum sdt_arg_kind {
	SDT_ARG_REGISTER,
	SDT_ARG_MEMORY,
	SDT_ARG_CONSTANT,
};

/**
 * struct sdt_arg - One argument of a marker at one site
 * @name: The name of its field
 * @operand: What the note says, or "" if the site lacks this argument
 * @fetch: Where the kernel finds it, in the syntax of uprobe_events
 * @type: Its type, in that syntax
 * @problem: If set, why it cannot be fetched
 * @value: A constant's value, extended to 64 bits
 * @kind: Where it is
 * @size: Its size in bytes
 * @is_signed: It is a signed integer
 * @is_float: It is a floating-point number
 */
struct sdt_arg {
	char			name[SDT_ARG_NAME_SIZE];
	char			operand[64];
	char			fetch[56];
	char			type[SDT_ARG_TYPE_SIZE];
	const char		*problem;
	u64			value;
	enum sdt_arg_kind	kind;
	int			size;
	bool			is_signed;
	bool			is_float;
};

int sdt_site__parse_args(const struct sdt_site *site, struct sdt_arg args[SDT_MAX_ARGS]);
u64 sdt_arg__extend(const struct sdt_arg *arg, u64 value);

#endif /* __PERF_SDT_ARG_H */
