// SPDX-License-Identifier: GPL-2.0
/*
 * Find the libraries that a program may load.
 *
 * Asking ldd would run code that the program chooses. And which of several files
 * ld.so takes depends on its version, the CPU, and what the wrappers of a command
 * do. So every candidate is taken, from every directory that anything names. A
 * file too many does no harm, since a probe fires only where its file is mapped.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "strbuf.h"
#include "strlist.h"

#define DEFAULT_PATH	"/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"
#define CACHE_MAGIC	"glibc-ld.so.cache1.1"

/* Of $LIB and its like in one path, and of subdirectories for the CPU's features */
#define MAX_DEPTH	4
#define MAX_RUN_PATH	65536

/* The strings are at offsets from the header. */
struct cache_header {
	char	magic[sizeof(CACHE_MAGIC) - 1];
	u32	nr_entries;
	u32	unused[6];
};

struct cache_entry {
	u32	flags;
	u32	name;
	u32	path;
	u32	unused[3];
};

/**
 * struct ldso - A search for libraries
 * @files: Where they go
 * @program: What loads them, or NULL
 * @dirs: The directories that have been named so far
 * @loaded: The names that have been looked for, each with the number of @dirs then
 * @cache: /etc/ld.so.cache
 */
struct ldso {
	struct list_head	*files;
	struct sdt_file		*program;
	struct strlist		*dirs;
	struct strlist		*loaded;
	struct strbuf		cache;
};

static bool dynamic_value(Elf_Data *dynamic, s64 tag, int nth, u64 *value)
{
	GElf_Dyn dyn;

	for (int i = 0; gelf_getdyn(dynamic, i, &dyn) && dyn.d_tag != DT_NULL; i++) {
		*value = dyn.d_un.d_val;
		if (dyn.d_tag == tag && !nth--)
			return true;
	}
	return false;
}

/* The file's dynamic entries, or NULL. ld.so needs no section headers to find them. */
static Elf_Data *dynamic_entries(const struct sdt_file *file)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(file->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_DYNAMIC)
			return elf_getdata_rawchunk(file->elf, phdr.p_offset, phdr.p_filesz,
						    ELF_T_DYN);
	}
	return NULL;
}

/* Read the string of the @nth dynamic entry with @tag. Returns false if there is no such entry. */
static bool dynamic_string(const struct sdt_file *file, Elf_Data *dynamic, s64 tag, int nth,
			   char *string, size_t size)
{
	u64 strings, offset;

	if (!dynamic_value(dynamic, DT_STRTAB, 0, &strings) ||
	    !dynamic_value(dynamic, tag, nth, &offset))
		return false;

	string[sdt_file__read(file, strings + offset, string, size - 1)] = '\0';
	return true;
}

/* Append @len characters of @text to the glob @pattern, to stand for themselves. */
static void add_literal(char pattern[PATH_MAX], const char *text, size_t len)
{
	size_t used = strlen(pattern);

	for (size_t i = 0; i < len && used + 2 < PATH_MAX; i++) {
		if (strchr("*?[\\", text[i]))
			pattern[used++] = '\\';
		pattern[used++] = text[i];
	}
	pattern[used] = '\0';
}

/* The length of $NAME or ${NAME} if @text begins with it, or else 0. */
static size_t token_length(const char *text, const char *name)
{
	size_t len = strlen(name);

	if (*text != '$')
		return 0;
	if (text[1] == '{')
		return strstarts(text + 2, name) && text[len + 2] == '}' ? len + 3 : 0;
	return strstarts(text + 1, name) ? len + 1 : 0;
}

/* Add to @paths what exists of the glob @start followed by @text, whose $ORIGIN is @owner's. */
static void expand(struct strlist *paths, const char *start, const char *text,
		   const struct sdt_file *owner, int depth)
{
	static const char * const libs[] = { "lib", "lib32", "lib64", "libx32", "lib/*-linux-*" };
	const char *slash = owner ? strrchr(owner->name, '/') : NULL;
	char pattern[PATH_MAX], next[PATH_MAX];
	glob_t found;

	strlcpy(pattern, start, sizeof(pattern));
	for (size_t len; *text; text += len) {
		size_t lib = token_length(text, "LIB"), platform = token_length(text, "PLATFORM");

		if (lib || platform) {
			for (size_t i = 0; depth && i < (lib ? ARRAY_SIZE(libs) : 1); i++) {
				scnprintf(next, sizeof(next), "%s%s", pattern, lib ? libs[i] : "*");
				expand(paths, next, text + lib + platform, owner, depth - 1);
			}
			return;
		}

		len = slash ? token_length(text, "ORIGIN") : 0;
		if (len)
			add_literal(pattern, owner->name, slash - owner->name);
		else
			add_literal(pattern, text, ++len);
	}

	if (glob(*pattern ? pattern : ".", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		strlist__add(paths, found.gl_pathv[i]);
	globfree(&found);
}

/* Add @dir, and its subdirectories that glibc looks in on one CPU or another. */
static void add_dir(struct strlist *dirs, const char *dir, int depth)
{
	static const char * const subdirs[] = {
		"glibc-hwcaps/$PLATFORM", "tls", "haswell", "xeon_phi", "avx512_1",
	};
	unsigned long platform = getauxval(AT_PLATFORM);
	char path[PATH_MAX], start[PATH_MAX] = "";
	struct strlist *found;
	struct str_node *pos;

	if (!realpath(dir, path) || strlist__add(dirs, path) || !depth)
		return;

	found = strlist__new(NULL, NULL);
	if (!found)
		return;

	add_literal(start, path, strlen(path));
	add_literal(start, "/", 1);
	for (size_t i = 0; i < ARRAY_SIZE(subdirs); i++)
		expand(found, start, subdirs[i], NULL, MAX_DEPTH);
	if (platform)
		expand(found, start, (const char *)platform, NULL, MAX_DEPTH);
	strlist__for_each_entry(pos, found)
		add_dir(dirs, pos->s, depth - 1);
	strlist__delete(found);
}

static void add_dirs(struct strlist *dirs, const char *list, const struct sdt_file *owner)
{
	char *copy = list && *list ? strdup(list) : NULL, *rest = copy;
	struct strlist *found = strlist__new(NULL, NULL);
	struct str_node *pos;

	while (found && rest)
		expand(found, "", strsep(&rest, ":;"), owner, MAX_DEPTH);
	if (found) {
		strlist__for_each_entry(pos, found)
			add_dir(dirs, pos->s, MAX_DEPTH);
	}
	strlist__delete(found);
	free(copy);
}

typedef void (*use_setting_t)(struct ldso *ld, const char *value);

/* Call @use with our value of the variable @name, and each that the command may give it. */
static void use_settings(struct ldso *ld, const char *name, const char **argv, use_setting_t use)
{
	use(ld, getenv(name));

	for (; *argv; argv++) {
		for (const char *at = *argv; (at = strstr(at, name));) {
			bool whole = at == *argv;
			char *value;

			at += strlen(name);
			if (*at != '=')
				continue;

			/* It is an argument of env, or it is in a line for a shell. */
			if (whole)
				use(ld, at + 1);
			at += 1 + strspn(at + 1, "\"'");
			value = strndup(at, strcspn(at, "\"' \t\n"));
			use(ld, value);
			free(value);
		}
	}
}

static void add_library_path(struct ldso *ld, const char *list)
{
	add_dirs(ld->dirs, list, ld->program);
}

/* ld.so also searches these for the libraries that the file's libraries need. */
static void add_run_paths(struct ldso *ld, const struct sdt_file *file)
{
	Elf_Data *dynamic = dynamic_entries(file);
	char list[MAX_RUN_PATH];

	if (dynamic_string(file, dynamic, DT_RPATH, 0, list, sizeof(list)))
		add_dirs(ld->dirs, list, file);
	if (dynamic_string(file, dynamic, DT_RUNPATH, 0, list, sizeof(list)))
		add_dirs(ld->dirs, list, file);
}

static bool try_file(struct ldso *ld, const char *path)
{
	struct sdt_file *file = sdt_files__add(ld->files, path, path);
	const GElf_Ehdr *want;

	if (IS_ERR(file))
		return PTR_ERR(file) == -EEXIST;

	want = &(ld->program ?: file)->ehdr;
	if (file->ehdr.e_machine == want->e_machine &&
	    file->ehdr.e_ident[EI_CLASS] == want->e_ident[EI_CLASS])
		return true;

	sdt_file__delete(file);
	return false;
}

static void read_cache(struct ldso *ld)
{
	int fd = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	if (strbuf_read(&ld->cache, fd, /*hint=*/0) < 0)
		pr_debug("SDT: cannot read /etc/ld.so.cache\n");
	close(fd);
}

/* Take every entry of the name, as ld.so chooses among them by the CPU's features. */
static bool try_cache(struct ldso *ld, const char *name)
{
	const char *base = memmem(ld->cache.buf, ld->cache.len, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = base ? ld->cache.buf + ld->cache.len - base : 0;
	struct cache_header header;
	struct cache_entry entry;
	bool found = false;

	if (size < sizeof(header))
		return false;

	memcpy(&header, base, sizeof(header));
	if (header.nr_entries > (size - sizeof(header)) / sizeof(entry))
		return false;

	for (size_t i = 0; i < header.nr_entries; i++) {
		memcpy(&entry, base + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.name < size && entry.path < size && !strcmp(base + entry.name, name))
			found |= try_file(ld, base + entry.path);
	}
	return found;
}

static void load(struct ldso *ld, const struct sdt_file *user, const char *name)
{
	struct strlist *paths;
	char path[PATH_MAX];
	struct str_node *pos;

	if (strchr(name, '/')) {
		paths = strlist__new(NULL, NULL);
		if (!paths)
			return;
		expand(paths, "", name, user, MAX_DEPTH);
		strlist__for_each_entry(pos, paths)
			try_file(ld, pos->s);
		strlist__delete(paths);
		return;
	}

	if (!try_cache(ld, name))
		add_dirs(ld->dirs, DEFAULT_PATH, NULL);

	scnprintf(path, sizeof(path), "%u %s", strlist__nr_entries(ld->dirs), name);
	if (strlist__add(ld->loaded, path))
		return;

	strlist__for_each_entry(pos, ld->dirs) {
		scnprintf(path, sizeof(path), "%s/%s", pos->s, name);
		try_file(ld, path);
	}
}

static void preload(struct ldso *ld, const char *names)
{
	char *copy = names ? strdup(names) : NULL, *rest = copy;
	const char *name;

	while ((name = strsep(&rest, ": \t\n"))) {
		if (*name)
			load(ld, ld->program, name);
	}
	free(copy);
}

static void load_interpreter(struct ldso *ld)
{
	char path[PATH_MAX] = "";
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(ld->program->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_INTERP && phdr.p_filesz < sizeof(path) &&
		    pread(ld->program->fd, path, phdr.p_filesz, phdr.p_offset) > 0)
			try_file(ld, path);
	}
}

static int ldso__init(struct ldso *ld, struct list_head *files, struct sdt_file *program,
		      const char **argv)
{
	*ld = (struct ldso){
		.files = files,
		.program = program,
		.dirs = strlist__new(NULL, NULL),
		.loaded = strlist__new(NULL, NULL),
		.cache = STRBUF_INIT,
	};
	if (!ld->dirs || !ld->loaded)
		return -ENOMEM;

	use_settings(ld, "LD_LIBRARY_PATH", argv, add_library_path);
	return 0;
}

static void ldso__exit(struct ldso *ld)
{
	strbuf_release(&ld->cache);
	strlist__delete(ld->loaded);
	strlist__delete(ld->dirs);
}

/* @program is the last of @files, and is still open. @argv is the command that runs it. */
void sdt_files__add_libraries(struct list_head *files, struct sdt_file *program,
			      const char **argv)
{
	struct sdt_file *file = program;
	char *names = NULL, name[PATH_MAX];
	struct ldso ld;
	size_t size;

	if (ldso__init(&ld, files, program, argv))
		goto out;

	read_cache(&ld);
	add_run_paths(&ld, program);
	load_interpreter(&ld);
	use_settings(&ld, "LD_PRELOAD", argv, preload);
	if (!filename__read_str("/etc/ld.so.preload", &names, &size)) {
		preload(&ld, names);
		free(names);
	}

	/* The list grows as it is walked, which makes the search breadth-first. */
	list_for_each_entry_from(file, files, node) {
		Elf_Data *dynamic = dynamic_entries(file);

		if (file != program)
			add_run_paths(&ld, file);
		for (int i = 0; dynamic_string(file, dynamic, DT_NEEDED, i, name, PATH_MAX); i++)
			load(&ld, file, name);
		if (file != program && !file->nr_sites)
			sdt_file__close(file);
	}
out:
	ldso__exit(&ld);
}

/* Add what dlopen() may load for @name in @program, which may be NULL. */
void sdt_files__add_library(struct list_head *files, struct sdt_file *program, const char *name,
			    const char **argv)
{
	struct ldso ld;

	if (!ldso__init(&ld, files, program, argv)) {
		read_cache(&ld);
		if (program)
			add_run_paths(&ld, program);
		load(&ld, program, name);
	}
	ldso__exit(&ld);
}

/* Add the directories that @program and its environment name to @dirs. */
void sdt_file__library_dirs(struct sdt_file *program, const char **argv, struct strlist *dirs)
{
	struct ldso ld = { .program = program, .dirs = dirs };

	use_settings(&ld, "LD_LIBRARY_PATH", argv, add_library_path);
	add_run_paths(&ld, program);
}
