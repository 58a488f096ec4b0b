// SPDX-License-Identifier: GPL-2.0
/*
 * Raise a workload's semaphores where the kernel raises their shadows instead.
 *
 * See semaphore.c for the problem. Only the increment goes astray: by the time
 * the probe is removed the shadow is read-only, and the kernel decrements the real
 * semaphore, once for each breakpoint. So a helper follows the workload with
 * ptrace until the file is mapped, adds that number, and detaches. Forks inherit
 * the value, and the kernel brings it down even if perf is killed.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "debug.h"
#include "internal.h"
#include "synthetic-events.h"

/* Two for each system call: enough for ld.so, behind a wrapper or two. */
#define MAX_STOPS	4000
#define MAX_MAPPINGS	16

/**
 * struct shadowed_site - A site whose semaphore has a shadow
 * @dev: Its file's device
 * @ino: Its file's inode
 * @offset: The nop's file offset
 * @nop: The nop's first byte
 * @semaphore: The semaphore's file offset
 * @distance: From the shadow up to the semaphore, in memory
 * @raised: The workload's semaphore has been raised for this site
 */
struct shadowed_site {
	dev_t	dev;
	ino_t	ino;
	u64	offset;
	u8	nop;
	u64	semaphore;
	u64	distance;
	bool	raised;
};

/* Where a process maps a site's nop read-only, and its semaphore writable. */
struct site_mappings {
	const struct shadowed_site *site;
	u64	nops[MAX_MAPPINGS];
	int	nr_nops;
	u64	shadow;
	u64	semaphore;
};

static struct shadowed_site *sites;
static int nr_sites;
static int helper = -1;

static void note_mapping(const struct proc_map *map, void *data)
{
	struct site_mappings *found = data;
	const struct shadowed_site *site = found->site;
	bool writable = map->prot & PROT_WRITE;
	u64 offset = (writable ? site->semaphore : site->offset) - map->pgoff;
	u64 addr = map->start + offset;
	struct stat st;

	if (map->flags != MAP_PRIVATE || map->path[0] != '/' || offset >= map->end - map->start ||
	    stat(map->path, &st) || st.st_dev != site->dev || st.st_ino != site->ino)
		return;

	if (!writable) {
		if (found->nr_nops < MAX_MAPPINGS)
			found->nops[found->nr_nops++] = addr;
	} else if (!found->shadow) {
		found->shadow = addr;
	} else if (addr == found->shadow + site->distance) {
		found->semaphore = addr;
	}
}

static bool raise_semaphore(pid_t pid, int mem, const struct shadowed_site *site)
{
	struct site_mappings found = { .site = site };
	u16 value;

	proc_maps__for_each(pid, note_mapping, &found);
	if (!found.semaphore || pread(mem, &value, sizeof(value), found.semaphore) != sizeof(value))
		return false;

	/* Segments that share a page of the file each get the breakpoint. */
	for (int i = 0; i < found.nr_nops; i++) {
		u8 byte;

		if (pread(mem, &byte, 1, found.nops[i]) == 1 && byte != site->nop)
			value++;
	}
	return pwrite(mem, &value, sizeof(value), found.semaphore) == sizeof(value);
}

/* Returns whether they are all raised. */
static bool raise_semaphores(pid_t pid)
{
	bool all = true;
	char path[32];
	int mem;

	scnprintf(path, sizeof(path), "/proc/%d/mem", pid);
	mem = open(path, O_RDWR);

	for (int i = 0; mem >= 0 && i < nr_sites; i++) {
		if (!sites[i].raised)
			sites[i].raised = raise_semaphore(pid, mem, &sites[i]);
		all &= sites[i].raised;
	}

	close(mem);
	return all;
}

static void follow(pid_t pid, int sock)
{
	struct pollfd perf = { .fd = sock, .events = POLLIN };
	int status, stops = 0;

	while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status)) {
		int event = status >> 16;
		long sig = event || WSTOPSIG(status) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(status);

		for (int i = 0; event == PTRACE_EVENT_EXEC && i < nr_sites; i++)
			sites[i].raised = false;
		if (stops || event == PTRACE_EVENT_EXEC)
			stops++;

		if (event == PTRACE_EVENT_STOP || stops > MAX_STOPS || poll(&perf, 1, 0) > 0 ||
		    (stops && raise_semaphores(pid))) {
			ptrace(PTRACE_DETACH, pid, 0, sig);
			return;
		}
		ptrace(stops ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0, sig);
	}
}

/* perf stat -r has one workload after another. */
static void serve(int sock)
{
	pid_t pid;

	while (readn(sock, &pid, sizeof(pid)) == sizeof(pid)) {
		int err = ptrace(PTRACE_SEIZE, pid, 0,
				 PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD) ? errno : 0;

		send(sock, &err, sizeof(err), MSG_NOSIGNAL);
		if (!err)
			follow(pid, sock);
	}
}

static int add_site(const struct sdt_site *site, u64 distance)
{
	struct shadowed_site *new;

	/* The kernel shares one breakpoint among the events at a place. */
	for (int i = 0; i < nr_sites; i++) {
		if (sites[i].dev == site->file->dev && sites[i].ino == site->file->ino &&
		    sites[i].offset == site->offset)
			return 0;
	}

	new = realloc(sites, (nr_sites + 1) * sizeof(*sites));
	if (!new)
		return -ENOMEM;
	sites = new;

	new += nr_sites++;
	*new = (struct shadowed_site){
		.dev = site->file->dev,
		.ino = site->file->ino,
		.offset = site->offset,
		.semaphore = site->semaphore,
		.distance = distance,
	};
	return pread(site->file->fd, &new->nop, 1, site->offset) == 1 ? 0 : -EIO;
}

/* Note the marker's semaphores that the kernel will miss. */
int sdt_shadows__add(const struct sdt_marker *marker)
{
	int err = 0;

	for (int i = 0; !err && i < marker->nr_probes; i++) {
		const struct sdt_site *site = marker->probes[i].site;
		u64 distance = sdt_site__shadow(site);

		if (distance)
			err = add_site(site, distance);
	}
	return err;
}

/* Call this after sdt_shadows__add(), and before perf handles SIGCHLD. */
void sdt_shadows__start(void)
{
	/* The helper knows only the sites that there were when it began. */
	if (helper >= 0)
		close(helper);
	if (nr_sites)
		helper = sdt_daemon__start("sdt-semaphore", serve, -1);
}

/* @pid is the workload, and has yet to exec. */
void sdt_shadows__watch(pid_t pid)
{
	int err = helper < 0 ? -helper : EPIPE;

	if (!nr_sites)
		return;

	if (helper >= 0 && send(helper, &pid, sizeof(pid), MSG_NOSIGNAL) > 0)
		readn(helper, &err, sizeof(err));
	if (err)
		pr_warning("Warning: cannot raise SDT semaphores in the command itself either: %s\n",
			   strerror(err));
}
