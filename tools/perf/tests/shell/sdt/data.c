// SPDX-License-Identifier: GPL-2.0
/* Markers whose arguments point to something. sdt_arguments.sh has the right values. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#define OPAQUE		__attribute__((noipa))
#define NR_UPROBE	336

struct request {
	long		id;
	int		status;
	const char	*path;
	struct request	*parent;
	char		method[4];
	unsigned char	hash[4];
	long		path_length;
};

struct request outer = { 1, -200, "/", NULL, { 'P', 'O', 'S', 'T' }, { 1, 2, 3, 4 }, 1 };
struct request inner = { 2, 404, "/index", &outer, "GET", { 0xde, 0xad, 0xbe, 0xef }, 3 };

static OPAQUE void slice(const char *text, int length)
{
	STAP_PROBE2(data, slice, text, length);
}

static OPAQUE void strings(const char *first, const char *second)
{
	STAP_PROBE2(data, strings, first, second);
}

static OPAQUE void request(struct request *request)
{
	STAP_PROBE1(data, request, request);
}

static OPAQUE void pointers(void *data, void *code, unsigned long number)
{
	STAP_PROBE3(data, pointers, data, code, number);
}

static OPAQUE void indexed(long *table, long i)
{
	STAP_PROBE1(data, indexed, table[i]);
}

static char *repeat(size_t length)
{
	return memset(calloc(length + 1, 1), 'x', length);
}

/* Nothing is mapped after the copy's last character. */
static char *at_edge(const char *text)
{
	long page = getpagesize();
	char *area = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	mprotect(area + page, page, PROT_NONE);
	return memcpy(area + page - strlen(text), text, strlen(text));
}

int main(int argc, char **argv)
{
	static long table[] = { 11, 22, 33, 44 };

	if (argc > 1 && !strcmp(argv[1], "has-uprobe-syscall"))
		return !(syscall(NR_UPROBE) < 0 && errno == EPROTO);

	slice("alphaBETA", 5);
	slice("alphaGAMMA", 5);
	slice("alphabet soup", 11);
	slice(at_edge("the edge!"), 9);
	slice("none", 0);
	slice(NULL, 0);
	slice(repeat(6000), 5000);

	strings("", NULL);
	strings("two\nlines", "\033[m \"\\");
	strings(repeat(6000), "after");
	strings(repeat(4094), "");
	strings(repeat(500), repeat(501));

	request(&inner);
	request(&outer);
	request(NULL);
	pointers(&inner.status, main, 4096);
	for (int i = -2; i < 2; i++)
		indexed(table + 2, i);
	return 0;
}
