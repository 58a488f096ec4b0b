/* SPDX-License-Identifier: GPL-2.0 */
/* Replayed trace events. The overview is in injected.h. */
#ifndef __PERF_INJECTED_REPLAY_H
#define __PERF_INJECTED_REPLAY_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/compiler.h>
#include <linux/perf_event.h>
#include <linux/types.h>

struct perf_record_inject;
struct tep_event;
struct tep_format_field;

/**
 * struct replay - a made-up trace event, as in a PERF_INJECT_TRACE record
 * @format: its format
 * @size: bytes in @data
 * @data: the record, followed by zeroes that terminate any string in it
 */
struct replay {
	struct tep_event	*format;
	u32			size;
	u8			data[PERF_INJECT_MAX_SIZE + sizeof(u64)] __aligned(8);
};

int replay__encode(struct replay *replay, struct tep_event *format, int argc, const char **argv);

const char *replay__decode(struct replay *replay, struct tep_event *format,
			   const struct perf_record_inject *rec);
void replay__fprintf(struct replay *replay, int cpu, FILE *fp);

void replay__put_number(struct replay *replay, int offset, int size, u64 value);
bool replay__field_is_array(const struct tep_format_field *field);
bool replay__field_is_text(const struct tep_format_field *field);

#endif /* __PERF_INJECTED_REPLAY_H */
