// SPDX-License-Identifier: GPL-2.0
/*
 * Find the libraries that a program will load, in the order of ld.so(8).
 *
 * Asking ldd would run code that the program chooses. A file too many does no
 * harm, since a probe fires only where its file is mapped.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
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

struct ldso {
	struct list_head	*files;
	struct sdt_file		*program;
	struct strlist		*loaded;
	struct strbuf		cache;
};

/* The string of the @nth dynamic entry with @tag, or NULL. */
static const char *dynamic_string(const struct sdt_file *file, s64 tag, int nth)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Dyn dyn;

	while ((scn = elf_nextscn(file->elf, scn))) {
		if (!gelf_getshdr(scn, &shdr) || shdr.sh_type != SHT_DYNAMIC)
			continue;

		for (int i = 0; gelf_getdyn(elf_getdata(scn, NULL), i, &dyn); i++) {
			if (dyn.d_tag == tag && !nth--)
				return elf_strptr(file->elf, shdr.sh_link, dyn.d_un.d_val);
		}
	}
	return NULL;
}

static bool try_file(struct ldso *ld, const char *path)
{
	const GElf_Ehdr *want = &ld->program->ehdr;
	struct sdt_file *file = sdt_files__add(ld->files, path, path);

	if (IS_ERR(file))
		return PTR_ERR(file) == -EEXIST;

	if (file->ehdr.e_machine == want->e_machine &&
	    file->ehdr.e_ident[EI_CLASS] == want->e_ident[EI_CLASS])
		return true;

	sdt_file__delete(file);
	return false;
}

/* $ORIGIN in @dirs is the directory of @owner. */
static bool try_dirs(struct ldso *ld, const char *dirs, const struct sdt_file *owner,
		     const char *name)
{
	const char *slash = strrchr(owner->name, '/');
	char path[PATH_MAX];

	while (dirs) {
		const char *end = strchrnul(dirs, ':');
		int origin = 0;

		if (slash && (strstarts(dirs, "$ORIGIN") || strstarts(dirs, "${ORIGIN}"))) {
			origin = slash - owner->name;
			dirs += strlen(dirs[1] == '{' ? "${ORIGIN}" : "$ORIGIN");
		}

		scnprintf(path, sizeof(path), "%.*s%.*s%s/%s", origin, owner->name,
			  (int)(end - dirs), dirs, origin || end > dirs ? "" : ".", name);
		if (try_file(ld, path))
			return true;
		dirs = *end ? end + 1 : NULL;
	}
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

static bool try_search(struct ldso *ld, const struct sdt_file *user, const char *name)
{
	const char *runpath = dynamic_string(user, DT_RUNPATH, 0);
	const char *environment = getenv("LD_LIBRARY_PATH");

	if (!runpath && (try_dirs(ld, dynamic_string(user, DT_RPATH, 0), user, name) ||
			 try_dirs(ld, dynamic_string(ld->program, DT_RPATH, 0), ld->program, name)))
		return true;

	return (environment && *environment && try_dirs(ld, environment, ld->program, name)) ||
	       try_dirs(ld, runpath, user, name) || try_cache(ld, name) ||
	       try_dirs(ld, DEFAULT_PATH, user, name);
}

static void load(struct ldso *ld, const struct sdt_file *user, const char *name)
{
	if (strlist__add(ld->loaded, name))
		return;

	if (!(strchr(name, '/') ? try_file(ld, name) : try_search(ld, user, name)))
		pr_debug("SDT: a library of %s was not found\n", user->name);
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

/* @program is the last of @files, and is still open. */
void sdt_files__add_libraries(struct list_head *files, struct sdt_file *program)
{
	struct ldso ld = {
		.files = files,
		.program = program,
		.loaded = strlist__new(NULL, NULL),
		.cache = STRBUF_INIT,
	};
	struct sdt_file *file = program;
	char *names = NULL;
	const char *name;
	size_t size;

	if (!ld.loaded)
		return;

	read_cache(&ld);
	load_interpreter(&ld);
	preload(&ld, getenv("LD_PRELOAD"));
	if (!filename__read_str("/etc/ld.so.preload", &names, &size)) {
		preload(&ld, names);
		free(names);
	}

	/* The list grows as it is walked, which makes the search breadth-first. */
	list_for_each_entry_from(file, files, node) {
		for (int i = 0; (name = dynamic_string(file, DT_NEEDED, i)); i++)
			load(&ld, file, name);
		if (file != program && !file->nr_sites)
			sdt_file__close(file);
	}

	strbuf_release(&ld.cache);
	strlist__delete(ld.loaded);
}
