/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_FILTER_H
#define __PERF_SDT_FILTER_H

struct sdt_marker;
struct sdt_probe;

char *sdt_marker__filter_for(const struct sdt_marker *marker, const struct sdt_probe *probe,
			     const char *filter);

#endif /* __PERF_SDT_FILTER_H */
