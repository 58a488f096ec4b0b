// SPDX-License-Identifier: GPL-2.0
/* Printing bytes that somebody else chose, so that they stay text. */
#include "escape.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <linux/types.h>

/* Returns the length of the character at @s, or 0 if it is not valid UTF-8. */
static size_t utf8_decode(const u8 *s, size_t avail, u32 *c)
{
	static const u32 shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len;

	*c = s[0];
	if (s[0] < 0x80)
		return 1;
	if (s[0] < 0xc0 || s[0] >= 0xf8)
		return 0;

	len = s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : 4;
	if (len > avail)
		return 0;

	*c &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*c = *c << 6 | (s[i] & 0x3f);
	}

	if (*c < shortest[len] || *c > 0x10ffff || (*c >= 0xd800 && *c <= 0xdfff))
		return 0;

	return len;
}

/* Does @c act on a terminal, break the line or reorder it? */
static bool is_control(u32 c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* Returns what follows the backslash in C's escape for @c, or 0. */
static char short_escape(u8 c)
{
	switch (c) {
	case '\n':
		return 'n';
	case '\t':
		return 't';
	case '"':
	case '\\':
		return c;
	default:
		return 0;
	}
}

/*
 * Writes @text as one line of printable UTF-8, with C's escapes, to @buf, which
 * has ESCAPED_SIZE(@len) bytes. Different texts give different results. Returns
 * the result's length.
 */
size_t escape_text(char *buf, const void *text, size_t len)
{
	const u8 *s = text, *end = s + len;
	char *out = buf;

	while (s < end) {
		u32 c;
		size_t n = utf8_decode(s, end - s, &c);

		if (short_escape(*s)) {
			out += sprintf(out, "\\%c", short_escape(*s++));
		} else if (!n || is_control(c)) {
			out += sprintf(out, "\\x%02x", *s++);
		} else {
			memcpy(out, s, n);
			out += n;
			s += n;
		}
	}
	*out = '\0';

	return out - buf;
}

/* Prints @text as a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void fputs_json_text(const void *text, size_t len, FILE *fp)
{
	/* The characters that have a short escape in RFC 8259, and those escapes */
	static const char special[] = "\"\\\b\f\n\r\t", escapes[] = "\"\\bfnrt";
	const u8 *s = text, *end = s + len;

	fputc('"', fp);
	while (s < end) {
		const char *found = memchr(special, *s, sizeof(special) - 1);
		u32 c;
		size_t n = utf8_decode(s, end - s, &c);

		if (found)
			fprintf(fp, "\\%c", escapes[found - special]);
		else if (!n || is_control(c))
			fprintf(fp, "\\u%04x", n ? c : 0xfffd);
		else
			fwrite(s, 1, n, fp);
		s += n ?: 1;
	}
	fputc('"', fp);
}

/*
 * Prints @s, which is from escape_text(), as a field of RFC 4180. An apostrophe keeps
 * a spreadsheet from running the text as a formula. Different texts stay different.
 */
void fputs_csv_text(const char *s, const char *sep, FILE *fp)
{
	bool formula = *s && strchr("=+-@'", *s);
	bool quote = strpbrk(s, sep) || strchr(s, '"') || !*s || (formula && strchr(sep, '\''));

	if (quote)
		fputc('"', fp);
	if (formula)
		fputc('\'', fp);
	for (; *s; s++) {
		/* A quote needs no backslash here. */
		if (*s == '\\' && *++s != '"')
			fputc('\\', fp);
		if (*s == '"')
			fputc('"', fp);
		fputc(*s, fp);
	}
	if (quote)
		fputc('"', fp);
}

/* Undoes escape_text(). @buf may be @escaped. Returns the length, before a final NUL. */
size_t unescape_text(char *buf, const char *escaped)
{
	char *out = buf;

	while (*escaped) {
		char c = *escaped++;

		if (c == '\\' && *escaped == 'x') {
			c = strtoul((char []){ escaped[1], escaped[2], '\0' }, NULL, 16);
			escaped += 3;
		} else if (c == '\\') {
			c = *escaped++;
			c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
		}
		*out++ = c;
	}
	*out = '\0';

	return out - buf;
}
