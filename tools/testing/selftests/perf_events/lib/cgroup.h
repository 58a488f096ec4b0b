/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup that perf events can be opened on. */
#ifndef TP_CGROUP_H
#define TP_CGROUP_H

#include <sys/mount.h>
#include <sys/stat.h>

#include "event.h"

struct tp_cgroup {
	char path[64];
	char mount[32];		/* empty unless the test mounted the hierarchy */
};

static inline int tp_cgroup_try_open(struct tp_cgroup *cg, struct perf_event_attr attr)
{
	int dir = tp_must(open(cg->path, O_RDONLY));
	int fd = tp_try_open(attr, dir, 0, -1, PERF_FLAG_PID_CGROUP);

	close(dir);
	return fd;
}

static inline bool tp_cgroup_create_in(struct tp_cgroup *cg, const char *root)
{
	int fd;

	snprintf(cg->path, sizeof(cg->path), "%s/perf_selftest", root);
	if (mkdir(cg->path, 0700) && errno != EEXIST)
		return false;
	fd = tp_cgroup_try_open(cg, tp_software(PERF_COUNT_SW_DUMMY));
	if (fd < 0) {
		rmdir(cg->path);
		return false;
	}
	close(fd);
	return true;
}

/*
 * In cgroup2 a new cgroup lacks the perf_event controller until some other
 * controller has been enabled at the root. Fall back to a v1 hierarchy.
 */
static inline bool tp_cgroup_create(struct tp_cgroup *cg)
{
	char dir[] = "/tmp/perf_selftest.XXXXXX";

	if (tp_cgroup_create_in(cg, "/sys/fs/cgroup"))
		return true;

	if (!mkdtemp(dir))
		tp_die("%s: %m", dir);
	strcpy(cg->mount, dir);
	return !mount("none", dir, "cgroup", 0, "perf_event") && tp_cgroup_create_in(cg, dir);
}

/* Move @pid into the cgroup, and open an event for the cgroup on CPU 0. */
static inline int tp_cgroup_open(struct tp_cgroup *cg, struct perf_event_attr attr, pid_t pid)
{
	char procs[sizeof(cg->path) + 16];

	snprintf(procs, sizeof(procs), "%s/cgroup.procs", cg->path);
	tp_write_long(procs, pid);
	return tp_must(tp_cgroup_try_open(cg, attr));
}

/* A cgroup is busy until its last process has finished dying. */
static inline void tp_cgroup_remove(struct tp_cgroup *cg)
{
	__u64 deadline = tp_now() + TP_PATIENCE;

	while (rmdir(cg->path) && errno == EBUSY && tp_now() < deadline)
		usleep(1000);
	if (*cg->mount) {
		umount(cg->mount);
		rmdir(cg->mount);
	}
}

#endif /* TP_CGROUP_H */
