/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ESCAPE_H
#define __PERF_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/* Room that escape_text() may need for @len bytes. */
#define ESCAPED_SIZE(len)	(4 * (len) + 1)

size_t escape_text(char *buf, const void *text, size_t len);
size_t unescape_text(char *buf, const char *escaped);
void fputs_json_text(const void *text, size_t len, FILE *fp);
void fputs_csv_text(const char *s, const char *sep, FILE *fp);

#endif /* __PERF_ESCAPE_H */
