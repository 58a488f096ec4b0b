// SPDX-License-Identifier: GPL-2.0
/*
 * Guess which libraries a program may load while it runs.
 *
 * A marker's fields must be known before its event is opened, so perf cannot wait
 * for dlopen(). A wrong guess does no harm, since a probe fires only where its file
 * is mapped. These searches are slow, and are made only for a marker that is missing.
 */
#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "strlist.h"

/* How many levels of directories, and for how many seconds */
#define NEAR_DEPTH		3
#define NEAR_SECONDS		30
#define INSTALLED_DEPTH		6
#define INSTALLED_SECONDS	5

/* Of the names of libraries in a program */
#define MAX_MENTIONS		100

static const char * const system_dirs[] = { "/usr/local/lib", "/usr/lib64", "/usr/lib", "/opt" };

/**
 * struct walk - A search below some directories
 * @files: Where the libraries go
 * @name: The name of the one that is wanted, or NULL for all that have markers
 * @deadline: When to give up
 */
struct walk {
	struct list_head	*files;
	const char		*name;
	time_t			deadline;
};

/* libfoo.so, libfoo.so.1, foo.cpython-311.so, foo.node */
bool sdt_name__is_library(const char *name)
{
	return str_ends_with(name, ".so") || strstr(name, ".so.") || str_ends_with(name, ".node");
}

/* The @name of a library may lack the last parts of its version. */
bool sdt_name__matches_file(const char *name, const char *file)
{
	const char *rest = strstarts(file, name) ? file + strlen(name) : NULL;

	return rest && (!*rest || !strcmp(rest, " (deleted)") ||
			(*rest == '.' && sdt_name__is_library(name)));
}

/* A file of debug information has the notes, but no code. */
static bool sdt_file__is_useful(const struct sdt_file *file)
{
	for (int i = 0; sdt_file__is_native(file) && i < file->nr_sites; i++) {
		if (!file->sites[i].problem)
			return true;
	}
	return false;
}

static void walk__add(struct walk *walk, const char *path)
{
	struct sdt_file *file = sdt_files__add(walk->files, path, path);

	if (!IS_ERR(file) && !(walk->name ? sdt_file__is_native(file) : sdt_file__is_useful(file)))
		sdt_file__delete(file);
}

static bool walk__is_over(const struct walk *walk)
{
	return time(NULL) > walk->deadline;
}

/* Links to directories are not followed. */
static void walk__dir(struct walk *walk, const char *dir, int depth)
{
	DIR *stream = opendir(dir);
	struct dirent *entry;
	char path[PATH_MAX];

	if (!stream)
		return;

	while (!walk__is_over(walk) && (entry = readdir(stream))) {
		const char *name = entry->d_name;
		bool wanted = walk->name ? sdt_name__matches_file(walk->name, name) :
					   sdt_name__is_library(name);

		if (*name == '.')
			continue;

		scnprintf(path, sizeof(path), "%s/%s", dir, name);
		if (entry->d_type != DT_DIR && wanted)
			walk__add(walk, path);
		else if (depth && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
			walk__dir(walk, path, depth - 1);
	}
	closedir(stream);
}

static bool is_path_char(char c)
{
	return isalnum(c) || (c && strchr("/._+-${}", c));
}

/* Add the libraries that are named by a string in @program. */
static void add_mentioned(struct walk *walk, struct sdt_file *program, const char **argv)
{
	off_t size = lseek(program->fd, 0, SEEK_END);
	char *image = size > 0 ? malloc(size) : NULL;
	const char *at = image && preadn(program->fd, image, size, 0) == size ? image : NULL;
	struct sdt_file *file, *next;
	LIST_HEAD(found);

	for (int nr = 0; at && nr < MAX_MENTIONS; ) {
		const char *start = memmem(at, image + size - at, ".so", 3);

		if (!start)
			break;
		for (at = start; at < image + size && is_path_char(*at);)
			at++;
		while (start > image && is_path_char(start[-1]))
			start--;

		if (at < image + size && !*at && sdt_name__is_library(start)) {
			sdt_files__add_library(&found, program, start, argv);
			nr++;
		}
	}
	free(image);

	list_for_each_entry_safe(file, next, &found, node) {
		if (walk->name ? sdt_name__matches_file(walk->name, strrchr(file->name, '/') + 1) :
				 file->nr_sites)
			walk__add(walk, file->name);
	}
	sdt_files__delete(&found);
}

static void add_dir(struct strlist *dirs, const char *dir)
{
	char path[PATH_MAX];

	if (realpath(dir, path))
		strlist__add(dirs, path);
}

/* For PREFIX/bin/python3: PREFIX/bin and PREFIX/lib, or only /usr/lib/python* of the system's. */
static void add_program_dirs(struct strlist *dirs, const struct sdt_file *program)
{
	const char *slash = strrchr(program->name, '/');
	char path[PATH_MAX], lib[PATH_MAX];
	bool shared = false;
	glob_t found;
	int stem = 0;

	if (!slash)
		return;

	scnprintf(path, sizeof(path), "%.*s/", (int)(slash - program->name), program->name);
	add_dir(dirs, path);
	scnprintf(path, sizeof(path), "%.*s/../lib", (int)(slash - program->name), program->name);
	if (!realpath(path, lib))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(system_dirs); i++)
		shared |= !strcmp(lib, system_dirs[i]);
	if (!shared) {
		add_dir(dirs, lib);
		return;
	}

	while (isalpha(slash[1 + stem]))
		stem++;
	scnprintf(path, sizeof(path), "%s/%.*s*", lib, stem, slash + 1);
	if (!stem || glob(path, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_dir(dirs, found.gl_pathv[i]);
	globfree(&found);
}

/* Add the libraries near the programs among @files: those called @name, or all with markers. */
void sdt_files__add_near(struct list_head *files, const char *name, const char **argv)
{
	struct walk walk = { .files = files, .name = name, .deadline = time(NULL) + NEAR_SECONDS };
	struct strlist *dirs = strlist__new(NULL, NULL);
	struct sdt_file *file;
	struct str_node *dir;

	if (!dirs)
		return;

	list_for_each_entry(file, files, node) {
		if (!file->is_program)
			continue;
		add_mentioned(&walk, file, argv);
		sdt_file__library_dirs(file, argv, dirs);
		add_program_dirs(dirs, file);
	}

	strlist__for_each_entry(dir, dirs)
		walk__dir(&walk, dir->s, NEAR_DEPTH);
	strlist__delete(dirs);
}

/* Likewise for the current directory, and those in which libraries are installed. */
void sdt_files__add_installed(struct list_head *files, const char *name)
{
	struct walk walk = {
		.files = files,
		.name = name,
		.deadline = time(NULL) + INSTALLED_SECONDS,
	};
	char here[PATH_MAX];

	if (realpath(".", here))
		walk__dir(&walk, here, 1);
	for (size_t i = 0; i < ARRAY_SIZE(system_dirs); i++)
		walk__dir(&walk, system_dirs[i], INSTALLED_DEPTH);

	if (walk__is_over(&walk))
		pr_warning("Note: perf has stopped looking through the installed libraries after %d seconds.\n",
			   INSTALLED_SECONDS);
}
