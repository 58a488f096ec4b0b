// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_RECORD_INJECT in a file. The input becomes a perf.data in each byte order,
 * and the two must read alike. One is also converted to JSON.
 *
 * The first byte chooses the sample_id. Each record then is a struct step and its data.
 */
#include <inttypes.h>

#include <linux/err.h>

#include "marks.h"
#include "util/data-convert.h"
#include "util/data.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/injected/injected.h"
#include "util/machine.h"
#include "util/missed/missed.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"

struct step {
	u8 kind;	/* modulo 8: of the injected record, or one of KIND_* */
	s8 lie;		/* added to the size that it claims, or one of LIE_* */
	u8 id;		/* from 128 on, repeated in every byte */
	u8 time;
	u8 len[2];	/* little-endian, modulo MAX_LEN */
};

enum { KIND_SAMPLE = 5, KIND_MISSED, KIND_HIGHEST };
enum { LIE_HUGE = -128, LIE_CUT = 127 };

#define MAX_LEN		1100
#define NO_SAMPLE_ID	0x40
#define DATA_OFFSET	184

/* In the order of a sample_id. The first byte has a bit for each. */
static const u64 id_fields[] = {
	PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_CPU, PERF_SAMPLE_IDENTIFIER,
};

static struct {
	u8	bytes[64 * 1024];
	size_t	len;
	bool	big_endian;
	u8	layout;
} file;

static struct {
	FILE		*log;
	int		nr_records;
	const char	*phase_from[256];
} seen;

static int data_fd, json_fd;
static char data_path[32], json_path[32];

static void put(int size, u64 value)
{
	for (int i = 0; i < size; i++)
		file.bytes[file.len++] = value >> 8 * (file.big_endian ? size - 1 - i : i);
}

static void put_words(const u8 *data, size_t len)
{
	for (size_t i = 0; i < len; i += 8) {
		u64 word = 0;

		memcpy(&word, data + i, min_t(size_t, len - i, 8));
		put(8, word);
	}
}

static void put_at(size_t offset, int size, u64 value)
{
	size_t len = file.len;

	file.len = offset;
	put(size, value);
	file.len = len;
}

static void put_sample_id(u8 time)
{
	for (size_t i = 0; i < ARRAY_SIZE(id_fields); i++) {
		if (!(file.layout & 1 << i))
			continue;

		if (id_fields[i] == PERF_SAMPLE_TID) {
			put(4, 7);
			put(4, 8);
		} else {
			put(8, id_fields[i] == PERF_SAMPLE_TIME ? time : 0);
		}
	}
}

static void put_inject(const struct step *step, const u8 *data, size_t len)
{
	int kind = step->kind % 8;

	put(2, kind == KIND_HIGHEST ? 0xffff : kind);
	put(2, 0);
	put(4, step->lie == LIE_HUGE ? ~0U : step->lie == LIE_CUT ? len : len + step->lie);
	put(8, step->id < 128 ? step->id : step->id * 0x0101010101010101ULL);

	if (kind == PERF_INJECT_PARAM) {
		put_words(data, len);
	} else {
		for (size_t i = 0; i < PERF_ALIGN(len, 8); i++)
			put(1, i < len ? data[i] : 0);
	}

	if (!(file.layout & NO_SAMPLE_ID))
		put_sample_id(step->time);
}

static void put_record(const struct step *step, const u8 *data, size_t len)
{
	size_t start = file.len;
	u32 type = PERF_RECORD_INJECT;

	put(8, 0);
	if (step->kind % 8 == KIND_SAMPLE) {
		type = PERF_RECORD_SAMPLE;
		for (size_t i = 0; i < ARRAY_SIZE(id_fields); i++)
			put(8, 0);
	} else if (step->kind % 8 == KIND_MISSED) {
		type = PERF_RECORD_EVENT_UPDATE;
		put(8, PERF_EVENT_UPDATE__MISSED);
		put(8, 0);
		put_words(data, len);
	} else {
		put_inject(step, data, len);
		if (step->lie == LIE_CUT)
			file.len = min_t(size_t, file.len, start + 8 + step->time % 8 * 8);
	}

	put_at(start, 4, type);
	put_at(start + 6, 2, file.len - start);
}

static void put_header(void)
{
	u64 sample_type = 0;

	for (size_t i = 0; i < ARRAY_SIZE(id_fields); i++)
		sample_type |= file.layout & 1 << i ? id_fields[i] : 0;

	memset(file.bytes, 0, DATA_OFFSET);
	put_at(0, 8, 0x32454c4946524550ULL);
	put_at(8, 8, 104);
	put_at(16, 8, 80);
	put_at(24, 8, 104);
	put_at(32, 8, 80);
	put_at(40, 8, DATA_OFFSET);
	put_at(48, 8, file.len - DATA_OFFSET);
	put_at(72, 8, 1 << HEADER_HOSTNAME | 1 << HEADER_NRCPUS);

	put_at(104, 4, PERF_TYPE_SOFTWARE);
	put_at(108, 4, PERF_ATTR_SIZE_VER0);
	put_at(112, 8, PERF_COUNT_SW_DUMMY);
	put_at(128, 8, sample_type);
	if (!(file.layout & NO_SAMPLE_ID))
		put_at(144, 8, 1ULL << (file.big_endian ? 63 - 18 : 18));
}

static void put_features(void)
{
	size_t start = file.len + 32;

	put(8, start);
	put(8, 8);
	put(8, start + 8);
	put(8, 8);
	put(4, 4);
	put(4, 0);
	put(4, 1);
	put(4, 1);
}

static void write_file(const u8 *data, size_t size, bool big_endian)
{
	struct step step = { .kind = KIND_SAMPLE };
	const u8 *end = data + size;

	file.big_endian = big_endian;
	file.layout = *data++;
	file.len = DATA_OFFSET;
	put_record(&step, NULL, 0);

	while (data + sizeof(step) <= end && file.len < sizeof(file.bytes) - 2 * MAX_LEN) {
		size_t len;

		memcpy(&step, data, sizeof(step));
		data += sizeof(step);
		len = (step.len[0] | step.len[1] << 8) % MAX_LEN;
		len = min(len, (size_t)(end - data));
		put_record(&step, data, len);
		data += len;
	}

	put_header();
	put_features();
	assert(!ftruncate(data_fd, file.len));
	assert(pwrite(data_fd, file.bytes, file.len, 0) == (ssize_t)file.len);
}

static void print_record(union perf_event *event, struct machine *machine)
{
	char *text;
	size_t len;
	FILE *line = open_memstream(&text, &len);

	perf_event__fprintf(event, machine, line);
	fclose(line);
	assert(len && text[len - 1] == '\n');
	check_text(text, len - 1, "");
	fputs(text, seen.log);
	free(text);
}

static void check_mark(const struct perf_record_inject *rec, struct machine *machine, u8 time)
{
	const char *name = machine__phase(machine, time);
	size_t len = perf_record_inject__text_len(rec);

	if (len || !rec->id)
		check_escaped(name, rec->data, len);
	else
		assert(name[0] == '#' && strtoull(name + 1, NULL, 10) == rec->id);

	seen.phase_from[time] = name;
}

static int process_inject(const struct perf_tool *tool, union perf_event *in_file,
			  struct perf_sample *sample, struct machine *machine)
{
	/* Just the bytes that the record claims, where ASan sees a read beyond them. */
	size_t size = sizeof(in_file->inject) + in_file->inject.size;
	struct perf_record_inject *rec = malloc(size);
	struct tep_event *format;

	assert(size <= in_file->header.size);
	memcpy(rec, in_file, size);

	assert(!perf_event__process_inject(tool, (union perf_event *)rec, sample, machine));
	seen.nr_records++;
	fprintf(seen.log, "%d/%d %" PRIu64 " ", sample->pid, sample->tid, sample->time);
	print_record((union perf_event *)rec, machine);

	if (rec->kind == PERF_INJECT_USER && sample->time != -1ULL)
		check_mark(rec, machine, sample->time);

	format = rec->id <= NR_FORMATS ? tep_find_event(tep, rec->id) : NULL;
	if (rec->kind == PERF_INJECT_TRACE && format && !replay__decode(replay, format, rec))
		print_replay(seen.log);

	free(rec);
	return 0;
}

/* Marks came in any order. Each must last until the next in time. */
static void check_phases(struct machine *machine)
{
	const char *name = "";

	for (size_t time = 0; time < ARRAY_SIZE(seen.phase_from); time++) {
		name = seen.phase_from[time] ?: name;
		assert(!strcmp(machine__phase(machine, time), name));
	}
}

/* Returns an account of the file, to be freed. */
static char *read_file(int *err)
{
	struct perf_data data = { .path = data_path, .mode = PERF_DATA_MODE_READ, .force = true };
	struct perf_session *session;
	struct perf_tool tool;
	size_t len;
	char *log;

	memset(&seen, 0, sizeof(seen));
	seen.log = open_memstream(&log, &len);

	perf_tool__init(&tool, /*ordered_events=*/false);
	tool.inject = process_inject;
	session = perf_session__new(&data, &tool);
	assert(!IS_ERR(session));

	*err = perf_session__process_events(session);
	fprintf(seen.log, "%s\n", *err ? "failed" : "read");
	evlist__fprintf_missed(session->evlist, "", seen.log);
	check_phases(&session->machines.host);

	perf_session__delete(session);
	fclose(seen.log);
	return log;
}

/* From after its opening quote, a string must be well-formed and end its line. */
static void check_json_string(const char *s)
{
	for (; *s != '"'; s++) {
		assert((u8)*s >= ' ');
		if (*s != '\\')
			continue;

		s++;
		assert(*s == 'u' ? strspn(s + 1, "0123456789abcdef") >= 4 :
				   *s && strchr("\"\\bfnrt", *s));
	}
	assert(!strncmp(s, "\",\n", 3));
}

static void check_json(bool readable)
{
	static const char text_key[] = "\t\"text\": \"", kind_key[] = "\t\"kind\": \"";
	struct perf_data_convert_opts opts = { .force = true };
	int nr_records = 0;
	char *json, *s;
	off_t len;

	assert(!bt_convert__perf2json(data_path, json_path, &opts) == readable);

	len = lseek(json_fd, 0, SEEK_END);
	json = calloc(len + 1, 1);
	assert(pread(json_fd, json, len, 0) == len);
	check_text(json, len, "\n\t");

	for (s = json; s < json + len; s++) {
		if (*s != '\t')
			continue;
		if (!strncmp(s, text_key, strlen(text_key)))
			check_json_string(s + strlen(text_key));
		nr_records += !strncmp(s, kind_key, strlen(kind_key));
	}
	assert(!readable || nr_records == seen.nr_records);
	free(json);
}

static int memory_file(char *path)
{
	int fd = memfd_create("fuzz", 0);

	assert(fd >= 0);
	sprintf(path, "/proc/self/fd/%d", fd);
	return fd;
}

/* A session leaves its file mapped, and a process has only so many mappings. */
static void unmap_files(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, end;
	char line[512];

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, "/memfd:fuzz") && sscanf(line, "%lx-%lx", &start, &end) == 2)
			munmap((void *)start, end - start);
	}
	fclose(maps);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static u8 runs;
	char *big, *little;
	int err;

	if (!tep) {
		set_up_marks();
		data_fd = memory_file(data_path);
		json_fd = memory_file(json_path);
	}
	if (!size)
		return 0;

	write_file(data, size, /*big_endian=*/true);
	big = read_file(&err);
	write_file(data, size, /*big_endian=*/false);
	little = read_file(&err);
	assert(!strcmp(big, little));
	free(big);
	free(little);

	check_json(!err);
	if (!++runs)
		unmap_files();
	return 0;
}
