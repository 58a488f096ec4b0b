/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the modules in test_modules/. Both return 0 or a negative errno. */
#ifndef TP_MODULE_H
#define TP_MODULE_H

#include <sys/syscall.h>

#include "system.h"

/* Returns -ENOENT if the module has not been built. */
static inline int tp_load_module(const char *name, const char *params)
{
	const char *dir = getenv("PERF_TEST_MODULES") ?: "test_modules";
	int ret, fd = open(tp_format("%s/%s.ko", dir, name), O_RDONLY);

	if (fd < 0)
		return -errno;
	ret = syscall(SYS_finit_module, fd, params, 0) ? -errno : 0;
	close(fd);
	return ret;
}

static inline int tp_unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

#endif /* TP_MODULE_H */
