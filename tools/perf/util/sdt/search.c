// SPDX-License-Identifier: GPL-2.0
/* Choose the files in which to look for SDT markers, from what perf is to monitor. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "build-id.h"
#include "debug.h"
#include "internal.h"
#include "strlist.h"
#include "synthetic-events.h"
#include "target.h"

/* As the kernel's limit on scripts whose interpreter is a script */
#define MAX_INTERPRETERS 4

static int add_file(struct list_head *files, const char *path, const char *name)
{
	struct sdt_file *file = sdt_files__add(files, path, name);

	if (IS_ERR(file))
		return PTR_ERR(file) == -EEXIST ? 0 : PTR_ERR(file);

	/* A whole system maps more files than perf may hold open. */
	if (!file->nr_sites)
		sdt_file__close(file);
	return 0;
}

/* The process whose mappings are being added to @files */
struct process {
	struct list_head	*files;
	int			pid;
	bool			warn;
};

static int add_mapped_file(struct process *process, const struct proc_map *map)
{
	char path[PATH_MAX + 32];
	struct stat st;
	int err;

	/* This reaches a file that is deleted, or in another mount namespace. */
	scnprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid,
		  (u64)map->start, (u64)map->end);
	err = add_file(process->files, path, map->path);
	if (err != -EPERM && err != -EACCES)
		return err;

	/* It needs CAP_CHECKPOINT_RESTORE, though. */
	scnprintf(path, sizeof(path), "/proc/%d/root%s", process->pid, map->path);
	if (stat(path, &st) || st.st_ino != map->ino)
		return err;
	return add_file(process->files, path, map->path);
}

static void add_mapping(const struct proc_map *map, void *data)
{
	struct process *process = data;
	int err;

	if (!(map->prot & PROT_EXEC) || map->path[0] != '/')
		return;

	err = add_mapped_file(process, map);
	if (err && err != -ENOEXEC && err != -ENOENT && process->warn)
		pr_warning("Warning: cannot read the file that process %d maps at %#llx: %s\n",
			   process->pid, (unsigned long long)map->start, sdt_file__strerror(err));
}

static int add_process(struct list_head *files, int pid, bool warn)
{
	struct process process = { .files = files, .pid = pid, .warn = warn };

	return proc_maps__for_each(pid, add_mapping, &process);
}

static int add_tasks(struct list_head *files, const char *pids)
{
	while (pids) {
		int pid = atoi(pids), err = add_process(files, pid, /*warn=*/true);

		if (err) {
			pr_err("Cannot look for SDT markers in process %d: %s\n", pid,
			       strerror(-err));
			return err;
		}
		pids = strchr(pids, ',');
		if (pids)
			pids++;
	}
	return 0;
}

/* What runs now, and what the user has cached because it may run later. */
static void add_system(struct list_head *files)
{
	/* Checking the ids would call symbol__init() before the command has set it up. */
	struct strlist *ids = build_id_cache__list_all(/*validonly=*/false);
	DIR *proc = opendir("/proc");
	struct dirent *entry;
	struct str_node *id;

	while (proc && (entry = readdir(proc))) {
		if (atoi(entry->d_name) > 0)
			add_process(files, atoi(entry->d_name), /*warn=*/false);
	}
	if (proc)
		closedir(proc);

	if (!ids)
		return;
	strlist__for_each_entry(id, ids) {
		char *path = build_id_cache__origname(id->s);

		if (path && *path == '/')
			add_file(files, path, path);
		free(path);
	}
	strlist__delete(ids);
}

static bool is_program(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

/* The real path of what execvp() would run, or NULL with errno set. */
static char *find_program(const char *command)
{
	const char *dirs = getenv("PATH") ?: "/bin:/usr/bin";
	char path[PATH_MAX];

	if (strchr(command, '/'))
		return realpath(command, NULL);

	while (dirs) {
		const char *end = strchrnul(dirs, ':');

		scnprintf(path, sizeof(path), "%.*s%s%s", (int)(end - dirs), dirs,
			  end > dirs ? "/" : "", command);
		if (is_program(path))
			return realpath(path, NULL);
		dirs = *end ? end + 1 : NULL;
	}
	errno = ENOENT;
	return NULL;
}

/* Read the "#!" line of @path into @line, and return the command in it. */
static const char *find_interpreter(const char *path, char *line, int size)
{
	FILE *script = fopen(path, "re");
	char *word, *rest;
	bool found;

	if (!script)
		return NULL;
	found = fgets(line, size, script) && strstarts(line, "#!");
	fclose(script);
	if (!found)
		return NULL;

	word = strtok_r(line + 2, " \t\n", &rest);
	if (word && str_ends_with(word, "/env")) {
		do {
			word = strtok_r(NULL, " \t\n", &rest);
		} while (word && (*word == '-' || strchr(word, '=')));
	}
	return word;
}

static int add_command(struct list_head *files, const char *command, int depth)
{
	char *path = find_program(command), line[256];
	const char *interpreter;
	struct sdt_file *file;
	int err;

	if (!path)
		return -errno;

	file = sdt_files__add(files, path, path);
	err = PTR_ERR_OR_ZERO(file);
	if (!err)
		sdt_files__add_libraries(files, file);

	if (err == -ENOEXEC && depth < MAX_INTERPRETERS && is_program(path)) {
		interpreter = find_interpreter(path, line, sizeof(line));
		err = add_command(files, interpreter ?: "/bin/sh", depth + 1);
	}
	free(path);
	return err == -EEXIST ? 0 : err;
}

int sdt_files__add_target(struct list_head *files, struct target *target, const char **argv)
{
	int err = 0;

	if (target__has_task(target))
		return add_tasks(files, target->pid ?: target->tid);

	if (argv[0])
		err = add_command(files, argv[0], 0);
	if (err)
		pr_err("Cannot look for SDT markers in %s: %s\n", argv[0], sdt_file__strerror(err));
	else if (!argv[0] || target__has_cpu(target))
		add_system(files);
	return err;
}

/* The program that matters may be an argument, as with taskset or env. */
void sdt_files__add_wrapped(struct list_head *files, const char **argv)
{
	for (int i = 1; argv[0] && argv[i]; i++) {
		if (!strchr(argv[i], '/') || is_program(argv[i]))
			add_command(files, argv[i], 0);
	}
}

static bool sdt_file__is_named(const struct sdt_file *file, const char *path)
{
	const char *name = file->name, *slash = strrchr(name, '/');

	if (slash && !strchr(path, '/'))
		name = slash + 1;
	return strstarts(name, path) &&
	       (!name[strlen(path)] || !strcmp(name + strlen(path), " (deleted)"));
}

/* Add those of the target's own files that are called @path. */
static int add_from_target(struct list_head *files, const char *path, struct target *target,
			   const char **argv)
{
	struct sdt_file *file, *next;
	LIST_HEAD(all);
	int err = sdt_files__add_target(&all, target, argv);

	list_for_each_entry_safe(file, next, &all, node) {
		if (sdt_file__is_named(file, path))
			list_move_tail(&file->node, files);
	}
	sdt_files__delete(&all);
	return err;
}

/*
 * Fill the empty list @files for "@path". A running task's view of the path comes
 * first. A bare name may also be one of the target's files, or a command.
 */
int sdt_files__add_named(struct list_head *files, const char *path, struct target *target,
			 const char **argv)
{
	bool bare = !strchr(path, '/') && access(path, F_OK);
	char rooted[PATH_MAX + 32], *program;
	int err;

	if (target__has_task(target) || bare) {
		err = add_from_target(files, path, target, argv);
		if (err || !list_empty(files))
			return err;
	}

	if (target__has_task(target) && *path == '/') {
		scnprintf(rooted, sizeof(rooted), "/proc/%d/root%s",
			  atoi(target->pid ?: target->tid), path);
		if (!add_file(files, rooted, path))
			return 0;
	}

	program = bare ? find_program(path) : NULL;
	err = add_file(files, program ?: path, program ?: path);
	free(program);
	if (err)
		pr_err("Cannot read SDT markers from %s: %s\n", path, sdt_file__strerror(err));
	return err;
}
