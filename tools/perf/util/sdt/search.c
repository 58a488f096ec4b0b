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
#include "descendants.h"
#include "internal.h"
#include "strlist.h"
#include "synthetic-events.h"
#include "target.h"

/* As the kernel's limit on scripts whose interpreter is a script */
#define MAX_INTERPRETERS 4
/* How many words of a command may name a program */
#define MAX_WORDS 256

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
	struct list_head *last = process->files->prev;
	int err;

	if (!(map->prot & PROT_EXEC) || map->path[0] != '/')
		return;

	err = add_mapped_file(process, map);
	if (process->files->prev != last)
		list_last_entry(process->files, struct sdt_file, node)->is_mapped = true;
	if (err && err != -ENOEXEC && err != -ENOENT && process->warn)
		pr_warning("Warning: cannot read the file that process %d maps at %#llx: %s\n",
			   process->pid, (unsigned long long)map->start, sdt_file__strerror(err));
}

static bool has_memory(int tid)
{
	char path[32], first;

	scnprintf(path, sizeof(path), "/proc/%d/exe", tid);
	return readlink(path, &first, 1) >= 0 || errno != ENOENT;
}

/* Once a main thread has exited, only the directories of the others show the process's files. */
static int live_thread(int pid)
{
	struct dirent *entry;
	char path[32];
	DIR *tasks;

	if (has_memory(pid))
		return pid;

	scnprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return pid;

	while ((entry = readdir(tasks))) {
		if (atoi(entry->d_name) > 0 && has_memory(atoi(entry->d_name))) {
			pid = atoi(entry->d_name);
			break;
		}
	}
	closedir(tasks);
	return pid;
}

static int add_process(struct list_head *files, int pid, bool warn)
{
	struct process process = { .files = files, .pid = live_thread(pid), .warn = warn };

	return proc_maps__for_each(process.pid, add_mapping, &process);
}

static void add_program_of(struct list_head *files, int pid)
{
	char path[32], name[PATH_MAX] = "";
	struct sdt_file *file;

	scnprintf(path, sizeof(path), "/proc/%d/exe", live_thread(pid));
	if (readlink(path, name, sizeof(name) - 1) < 0)
		return;

	file = sdt_files__add(files, path, name);
	if (IS_ERR(file))
		return;
	file->is_program = true;
	file->is_mapped = true;
}

static int add_tasks(struct list_head *files, const char *pids)
{
	while (pids) {
		int pid = atoi(pids), err;

		add_program_of(files, pid);
		err = add_process(files, pid, /*warn=*/true);

		/* A child may have ended since it was listed. */
		if (err && !(err == -ESRCH && target_descendants && !list_empty(files))) {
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

/* Call @fn for each mapping of the target's tasks, or if it has none, of every process. */
void sdt_target__walk_maps(struct target *target, proc_map_fn fn, void *data)
{
	const char *pids = target->pid ?: target->tid;
	DIR *proc = pids ? NULL : opendir("/proc");
	struct dirent *entry;

	for (; pids; pids = strchr(pids, ',')) {
		pids += *pids == ',';
		proc_maps__for_each(live_thread(atoi(pids)), fn, data);
	}
	if (!proc)
		return;

	while ((entry = readdir(proc))) {
		if (atoi(entry->d_name) > 0)
			proc_maps__for_each(live_thread(atoi(entry->d_name)), fn, data);
	}
	closedir(proc);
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

static int add_command(struct list_head *files, const char *command, const char **argv, int depth)
{
	char *path = find_program(command), line[256];
	const char *interpreter;
	struct sdt_file *file;
	int err;

	if (!path)
		return -errno;

	file = sdt_files__add(files, path, path);
	err = PTR_ERR_OR_ZERO(file);
	if (!err) {
		file->is_program = true;
		sdt_files__add_libraries(files, file, argv);
	}

	if (err == -ENOEXEC && depth < MAX_INTERPRETERS && is_program(path)) {
		interpreter = find_interpreter(path, line, sizeof(line));
		err = add_command(files, interpreter ?: "/bin/sh", argv, depth + 1);
	}
	free(path);
	return err == -EEXIST ? 0 : err;
}

static void add_word(struct list_head *files, const char *word, const char **argv)
{
	if (!strchr(word, '/') || is_program(word) || strstr(word, ".so"))
		add_command(files, word, argv, 0);
}

/* The program that matters may be an argument, as with env, or part of one, as with sh -c. */
static void add_wrapped(struct list_head *files, const char **argv)
{
	static const char separators[] = " \t\n;&|()<>'\"`";
	int words = 0;

	for (int i = 1; argv[i] && words++ < MAX_WORDS; i++) {
		char *line = strpbrk(argv[i], separators) ? strdup(argv[i]) : NULL, *rest = line;
		const char *word;

		add_word(files, argv[i], argv);
		while ((word = strsep(&rest, separators))) {
			if (*word && words++ < MAX_WORDS)
				add_word(files, word, argv);
		}
		free(line);
	}
}

int sdt_files__add_target(struct list_head *files, struct target *target, const char **argv)
{
	if (target__has_task(target))
		return add_tasks(files, target->pid ?: target->tid);

	if (argv[0]) {
		int err = add_command(files, argv[0], argv, 0);

		if (err) {
			pr_err("Cannot look for SDT markers in %s: %s\n", argv[0],
			       sdt_file__strerror(err));
			return err;
		}
		add_wrapped(files, argv);
	}
	if (!argv[0] || target__has_cpu(target))
		add_system(files);
	return 0;
}

static void move_named(struct list_head *from, struct list_head *to, const char *path)
{
	struct sdt_file *file, *next;

	list_for_each_entry_safe(file, next, from, node) {
		const char *slash = strchr(path, '/') ? NULL : strrchr(file->name, '/');

		if (sdt_name__matches_file(path, slash ? slash + 1 : file->name))
			list_move_tail(&file->node, to);
	}
}

/* Add those of the target's own files that are called @path. */
static int add_from_target(struct list_head *files, const char *path, struct target *target,
			   const char **argv)
{
	LIST_HEAD(all);
	int err = sdt_files__add_target(&all, target, argv);

	move_named(&all, files, path);
	if (!err && list_empty(files) && !strchr(path, '/') && sdt_name__is_library(path)) {
		sdt_files__add_near(&all, path, argv);
		move_named(&all, files, path);
	}
	sdt_files__delete(&all);
	return err;
}

/* Add the library or the command that is called @name, or else the file. Prints errors. */
static int add_by_name(struct list_head *files, const char *name, const char **argv)
{
	bool bare = !strchr(name, '/') && access(name, F_OK);
	char *program;
	int err;

	if (bare && sdt_name__is_library(name)) {
		sdt_files__add_library(files, NULL, name, argv);
		if (list_empty(files))
			sdt_files__add_installed(files, name);
		if (!list_empty(files))
			return 0;
	}

	program = bare ? find_program(name) : NULL;
	err = add_file(files, program ?: name, program ?: name);
	free(program);
	if (err)
		pr_err("Cannot read SDT markers from %s: %s\n", name, sdt_file__strerror(err));
	return err;
}

/*
 * Fill the empty list @files for "@path". A running task's view of the path comes
 * first. A bare name may also be one of the target's files, a library or a command.
 */
int sdt_files__add_named(struct list_head *files, const char *path, struct target *target,
			 const char **argv)
{
	bool bare = !strchr(path, '/') && access(path, F_OK);
	char rooted[PATH_MAX + 32];
	int err;

	if (target__has_task(target) || bare) {
		err = add_from_target(files, path, target, argv);
		if (err || !list_empty(files))
			return err;
	}

	if (target__has_task(target) && *path == '/') {
		scnprintf(rooted, sizeof(rooted), "/proc/%d/root%s",
			  live_thread(atoi(target->pid ?: target->tid)), path);
		if (!add_file(files, rooted, path))
			return 0;
	}

	return add_by_name(files, path, argv);
}

/* Is this word of perf list a file, a command or a library, rather than more events to list? */
bool sdt_name__is_file(const char *name)
{
	char *program = find_program(name);
	bool found = program;
	struct stat st;

	free(program);
	return found || strchr(name, '/') || sdt_name__is_library(name) ||
	       (!stat(name, &st) && S_ISREG(st.st_mode));
}

/* Fill the empty list @files with the file that perf list is given, and then its libraries. */
int sdt_files__add_listed(struct list_head *files, const char *name)
{
	bool local = !strchr(name, '/') && !access(name, F_OK);
	const char *no_command = NULL;
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s%s", local ? "./" : "", name);
	if (!add_command(files, path, &no_command, 0))
		return 0;
	return add_by_name(files, name, &no_command);
}
