/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this directory share. sdt.h has the overview. */
#ifndef __PERF_SDT_INTERNAL_H
#define __PERF_SDT_INTERNAL_H

#include <gelf.h>
#include <linux/list.h>

#include "sdt.h"

struct proc_map;
struct strbuf;
struct strlist;
struct target;

/* notes.c */

/* The kernel's limit for the name of an event or a group, with the NUL */
#define SDT_EVENT_NAME_SIZE 64

/**
 * struct sdt_site - One place in a file's code where a marker fires
 * @file: The file
 * @provider: The marker's provider, see sdt_name__clean()
 * @name: The marker's name, likewise
 * @operands: The note's arguments, in printable ASCII
 * @vaddr: The link-time address of the nop
 * @offset: Its file offset
 * @semaphore: The file offset of the semaphore, or 0
 * @bad_semaphore: There is a semaphore, but the kernel cannot reach it
 * @problem: If set, why the site must not be probed
 */
struct sdt_site {
	struct sdt_file	*file;
	char		*provider;
	char		*name;
	char		*operands;
	u64		vaddr;
	u64		offset;
	u64		semaphore;
	bool		bad_semaphore;
	const char	*problem;
};

/**
 * struct sdt_file - An ELF file and its SDT notes
 * @node: For the caller's list
 * @name: Its name for messages, without control characters
 * @fd: A descriptor, until sdt_file__close()
 * @elf: libelf's handle, likewise
 * @ehdr: Its ELF header
 * @dev: Its device
 * @ino: Its inode
 * @is_program: The target runs it
 * @is_mapped: The target has it mapped
 * @damaged: Some of its notes could not be read
 * @nr_sites: The number of those that could
 * @sites: Their sites
 * @symbols: The indexes of its symbols by name, once one is needed
 */
struct sdt_file {
	struct list_head	node;
	char			*name;
	int			fd;
	Elf			*elf;
	GElf_Ehdr		ehdr;
	dev_t			dev;
	ino_t			ino;
	bool			is_program;
	bool			is_mapped;
	bool			damaged;
	int			nr_sites;
	struct sdt_site		*sites;
	struct hashmap		*symbols;
};

struct sdt_file *sdt_file__new(const char *path, const char *name);
void sdt_file__close(struct sdt_file *file);
void sdt_file__delete(struct sdt_file *file);
const char *sdt_file__strerror(int err);
bool sdt_file__is_native(const struct sdt_file *file);
size_t sdt_file__read(const struct sdt_file *file, u64 vaddr, void *buf, size_t size);

struct sdt_file *sdt_files__add(struct list_head *files, const char *path, const char *name);
void sdt_files__delete(struct list_head *files);

static inline int sdt_file__word_size(const struct sdt_file *file)
{
	return file->ehdr.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

void sdt_name__clean(char *name, const char *keep);
void sdt_name__identifier(char buf[SDT_EVENT_NAME_SIZE], const char *prefix, const char *name);
bool sdt_path__is_plain(const char *path);

/* arguments.c and operand.c */

/* sys/sdt.h stops at 12. This many still fit in one probe definition. */
#define SDT_MAX_ARGS		32
/* The kernel's limit for the name of a field, with the NUL */
#define SDT_ARG_NAME_SIZE	33
#define SDT_ARG_TYPE_SIZE	12
/* The kernel follows 8 pointers. The operand may need one, and a string another. */
#define SDT_MAX_DEPTH		6
/* The kernel's limit for the elements of an array */
#define SDT_MAX_ELEMENTS	64
/* And for the bytes of all the fields of an event */
#define SDT_MAX_BYTES		3072

/**
 * enum sdt_shape - What is recorded of an argument
 * @SDT_NUMBER: One number
 * @SDT_ARRAY: Several
 * @SDT_STRING: Text that ends with a NUL
 * @SDT_TEXT: Text whose length is known
 */
enum sdt_shape {
	SDT_NUMBER,
	SDT_ARRAY,
	SDT_STRING,
	SDT_TEXT,
};

enum sdt_arg_kind {
	SDT_ARG_REGISTER,
	SDT_ARG_MEMORY,
	SDT_ARG_CONSTANT,
};

/**
 * struct sdt_operand - Where the compiler has put an argument
 * @kind: In a register, in memory, or nowhere since it is a constant
 * @reg: The register or the base of the address, as uprobes name it, or ""
 * @index: The register that adds to the address, likewise
 * @scale: What @index is multiplied by
 * @high_byte: The register is one of x86's %ah to %dh
 * @number: The constant, or the displacement of the address
 * @symbol: A symbol whose address adds to @number, or NULL. It has no NUL
 * @symbol_len: Its length
 * @relative: The address is the symbol's, wherever the file is loaded
 * @from_got: What adds to @number is the symbol's distance from the GOT
 */
struct sdt_operand {
	enum sdt_arg_kind	kind;
	char			reg[8];
	char			index[8];
	int			scale;
	bool			high_byte;
	u64			number;
	const char		*symbol;
	size_t			symbol_len;
	bool			relative;
	bool			from_got;
};

bool sdt_operand__parse(struct sdt_operand *op, u16 machine, const char *text);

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
 * @indexed: Its address has an index register, which not every kernel can add
 * @assumed: It is taken from an exported variable, which may not be the right one
 * @shape: What is recorded
 * @depth: How many pointers lead from @fetch to that
 * @offsets: What is added to each of them, in order
 * @count: The number of elements, or the most characters. 0 leaves a string to the kernel
 * @limited: perf has chosen @count
 * @typed: The user has chosen @type
 * @whole: The string must be left to the kernel
 * @length: For SDT_TEXT, where the kernel finds its length, or "" if that is @count
 * @length_type: The type of that
 * @is_symbol: It is shown as the symbol at that address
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
	bool			indexed;
	bool			assumed;
	enum sdt_shape		shape;
	int			depth;
	s32			offsets[SDT_MAX_DEPTH + 1];
	int			count;
	bool			limited;
	bool			typed;
	bool			whole;
	char			length[144];
	char			length_type[SDT_ARG_TYPE_SIZE];
	bool			is_symbol;
};

int sdt_site__parse_args(const struct sdt_site *site, struct sdt_arg args[SDT_MAX_ARGS]);
Elf_Data *sdt_file__symbol_table(const struct sdt_file *file, u32 type, size_t *strings);
u64 sdt_arg__extend(const struct sdt_arg *arg, u64 value);
int sdt_arg__add_fetch(const struct sdt_arg *arg, int depth, int skip, struct strbuf *buf);

/* exported.c */
bool sdt_site__find_exported(const struct sdt_site *site, const struct sdt_operand *op,
			     u64 *addr, bool *assumed);

/* marker.c */

/* A site that can be probed, with as many arguments as its marker has. */
struct sdt_probe {
	const struct sdt_site	*site;
	struct sdt_arg		*args;
};

/**
 * struct sdt_marker - All the sites that have one provider and name
 * @node: For the caller's list
 * @provider: The provider, which belongs to a site
 * @name: The name, likewise
 * @group: "sdt_" and @provider, as an identifier
 * @event: @name as an identifier
 * @nr_args: The most arguments that any site has
 * @nr_probes: The number of sites that can be probed
 * @probes: Those sites
 * @nr_refused: The number of sites that cannot
 * @refused: The first of those
 */
struct sdt_marker {
	struct list_head	node;
	const char		*provider;
	const char		*name;
	char			group[SDT_EVENT_NAME_SIZE];
	char			event[SDT_EVENT_NAME_SIZE];
	int			nr_args;
	int			nr_probes;
	struct sdt_probe	*probes;
	int			nr_refused;
	const struct sdt_site	*refused;
};

int sdt_markers__find(struct list_head *markers, struct list_head *files,
		      const char *provider, const char *name);
void sdt_markers__delete(struct list_head *markers);

void sdt_marker__unify_constants(struct sdt_marker *marker);
void sdt_marker__drop_indexed(struct sdt_marker *marker, bool always);
void sdt_marker__keep_common_args(struct sdt_marker *marker);
void sdt_marker__warn(const struct sdt_marker *marker);
int sdt_site__define(const struct sdt_site *site, const char *group, const char *event,
		     const char *path, struct strbuf *buf);
int sdt_marker__define(const struct sdt_marker *marker, const struct sdt_probe *probe,
		       const char *group, const char *event, const char *path,
		       struct strbuf *buf);

/* fields.c */

/**
 * struct sdt_value - An argument, or what it points to
 * @number: N of argN
 * @depth: How many pointers are followed
 * @offsets: What is added to each of them, in order
 * @type: The type to give it, or "" for its own
 */
struct sdt_value {
	int	number;
	int	depth;
	s32	offsets[SDT_MAX_DEPTH];
	char	type[SDT_ARG_TYPE_SIZE];
};

/**
 * struct sdt_field - What the user asks for
 * @name: The name to give it
 * @value: Its value. The number 0 stands for all the arguments that no other field takes
 * @count: N of TYPE[N], or 0
 * @length: What string[...] has instead, unless its number is 0
 * @limit: N of string/N, or 0
 */
struct sdt_field {
	char			name[SDT_ARG_NAME_SIZE];
	struct sdt_value	value;
	int			count;
	struct sdt_value	length;
	int			limit;
};

bool sdt_field__is_plain(const struct sdt_field *field);
const char *sdt_field__init(struct sdt_field *field, const char *name, const char *arg,
			    const char *type);
int sdt_marker__select(struct sdt_marker *marker, const struct sdt_field *fields, int nr_fields);

/* kernel.c */
bool sdt_kernel__has_index(void);
bool sdt_kernel__optimizes_nop10(void);
bool sdt_kernel__cuts_strings(void);

/* filter.c */
int sdt_marker__prepare_filter(struct sdt_marker *marker, const char *filter);
char *sdt_marker__filter_for(const struct sdt_marker *marker, const struct sdt_probe *probe,
			     const char *filter, struct strbuf *fields);

/* layout.c */
void sdt_marker__limit_text(struct sdt_marker *marker);
void sdt_marker__warn_strings(const struct sdt_marker *marker, bool counting);
int sdt_marker__add_fields(const struct sdt_marker *marker, const struct sdt_probe *probe,
			   bool counting, struct strbuf *buf);
char *sdt_marker__format(const struct sdt_marker *marker, const struct sdt_probe *probe,
			 bool counting, int id, const char *kernel_format);

/* search.c */

/* @argv is the workload, which ends with a NULL and may be empty. */
int sdt_files__add_target(struct list_head *files, struct target *target, const char **argv);
typedef void (*proc_map_fn)(const struct proc_map *map, void *data);
void sdt_target__walk_maps(struct target *target, proc_map_fn fn, void *data);
int sdt_files__add_listed(struct list_head *files, const char *name);
int sdt_files__add_named(struct list_head *files, const char *path, struct target *target,
			 const char **argv);

/* libraries.c */
void sdt_files__add_libraries(struct list_head *files, struct sdt_file *program,
			      const char **argv);
void sdt_files__add_library(struct list_head *files, struct sdt_file *program, const char *name,
			    const char **argv);
void sdt_file__library_dirs(struct sdt_file *program, const char **argv, struct strlist *dirs);

/* loadable.c */
bool sdt_name__is_library(const char *name);
bool sdt_name__matches_file(const char *name, const char *file);
void sdt_files__add_near(struct list_head *files, const char *name, const char **argv);
void sdt_files__add_installed(struct list_head *files, const char *name);

/* not-found.c */
void sdt_files__report_missing(struct list_head *files, const char *provider, const char *name);

/* uprobe.c */
bool sdt_marker__same_fields(const struct sdt_marker *marker, const struct sdt_probe *a,
			     const struct sdt_probe *b);
const struct sdt_uprobe *sdt_uprobe__create(const struct sdt_marker *marker,
					    const struct sdt_probe *model, const char *filter,
					    bool counting);

/* pmu.c */
bool sdt_pmu__is_only_way(void);
int sdt_pmu__configure(struct evsel *evsel, const struct sdt_site *site);

/* watch.c */
int sdt_watch__add(const struct sdt_spec *spec, struct list_head *markers);
void sdt_watch__start(struct target *target, struct list_head *searched);

/* daemon.c */
int sdt_daemon__start(const char *name, void (*run)(int sock), int keep_fd);

/* semaphore.c */
u64 sdt_semaphore__shadow(Elf *elf, u64 offset);
u64 sdt_site__shadow(const struct sdt_site *site);

/* raise-semaphore.c */
int sdt_shadows__add(const struct sdt_marker *marker);
void sdt_shadows__start(void);

#endif /* __PERF_SDT_INTERNAL_H */
