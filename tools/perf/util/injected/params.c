// SPDX-License-Identifier: GPL-2.0
/* perf record --inject and --inject-start: choosing kernel parameters and asking for them. */
#include <errno.h>
#include <string.h>

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <subcmd/parse-options.h>

#include "injected.h"
#include "recorder.h"
#include "util/debug.h"
#include "util/perf_api_probe.h"

static_assert(PERF_INJECT_PARAM_MAX <= 64, "a u64 has a bit for each parameter");

static int param_by_name(const char *name, size_t len)
{
	for (int id = 1; id < PERF_INJECT_PARAM_MAX; id++) {
		const char *known = inject_param__name(id);

		if (strlen(known) == len && !strncmp(known, name, len))
			return id;
	}

	pr_err("Unknown kernel parameter '%.*s'. The parameters are:\n", (int)len, name);
	for (int id = 1; id < PERF_INJECT_PARAM_MAX; id++)
		pr_err("  %s\n", inject_param__name(id));
	return -EINVAL;
}

static int parse_names(struct record_params *params, const char *str, int unset, bool at_end)
{
	u64 mask = 0;

	if (unset) {
		memset(params, 0, sizeof(*params));
		return 0;
	}

	if (!str)
		mask = GENMASK_ULL(PERF_INJECT_PARAM_MAX - 1, 1);

	while (str) {
		size_t len = strcspn(str, ",");
		int id = param_by_name(str, len);

		if (id < 0)
			return -1;

		mask |= BIT_ULL(id);
		params->named |= BIT_ULL(id);
		str = str[len] ? str + len + 1 : NULL;
	}

	params->start |= mask;
	if (at_end)
		params->end |= mask;
	return 0;
}

int record_params__parse(const struct option *opt, const char *str, int unset)
{
	return parse_names(opt->value, str, unset, /*at_end=*/true);
}

int record_params__parse_start(const struct option *opt, const char *str, int unset)
{
	return parse_names(opt->value, str, unset, /*at_end=*/false);
}

static int param_error(int id, int err)
{
	pr_err("Cannot inject the kernel parameter '%s': ", inject_param__name(id));

	if (err == -ENOENT) {
		pr_err("this kernel does not have it.\n");
	} else {
		errno = -err;
		pr_err("%m\n");
	}

	if (id == PERF_INJECT_PARAM_STEXT && (err == -EACCES || err == -EPERM))
		pr_err("Check kernel.perf_event_paranoid, kernel.kptr_restrict and lockdown.\n");

	return err;
}

/*
 * Opens the event and tries each parameter, so that an error is reported before
 * the output file is created or the workload is started.
 */
int record_params__open(struct record_params *params, struct record_opts *opts,
			struct evlist *evlist)
{
	const char *option = params->end ? "--inject" : "--inject-start";
	int err;

	if (!params->start)
		return 0;

	err = inject_ring__configure(opts, evlist, option);
	if (err)
		return err;

	if (!perf_can_inject()) {
		if (errno == ENOTTY)
			pr_err("%s is not supported: this kernel has no PERF_EVENT_IOC_INJECT.\n",
			       option);
		else
			pr_err("%s cannot use a perf event: %m\n", option);
		return -EOPNOTSUPP;
	}

	params->ring = inject_ring__new(opts);
	if (!params->ring)
		return -EINVAL;

	for (int id = 1; id < PERF_INJECT_PARAM_MAX; id++) {
		if (!(params->start & BIT_ULL(id)))
			continue;

		/* With no ring buffer mapped yet, a request that is allowed fails with EINVAL. */
		err = perf_event__inject(params->ring->fd, PERF_INJECT_PARAM, id, NULL, 0);
		if (err == -EINVAL)
			continue;

		if (params->named & BIT_ULL(id))
			return param_error(id, err);

		pr_debug("Leaving out the kernel parameter '%s': error %d\n",
			 inject_param__name(id), err);
		params->start &= ~BIT_ULL(id);
		params->end &= ~BIT_ULL(id);
	}

	return 0;
}

void record_params__close(struct record_params *params)
{
	inject_ring__delete(params->ring);
	params->ring = NULL;
}

static int record_params__inject(struct record_params *params, u64 mask)
{
	int ret = 0;

	if (mask && !params->ring->base) {
		ret = inject_ring__mmap(params->ring, 0);
		if (ret)
			return ret;
	}

	for (int id = 1; id < PERF_INJECT_PARAM_MAX; id++) {
		int err;

		if (!(mask & BIT_ULL(id)))
			continue;

		err = perf_event__inject(params->ring->fd, PERF_INJECT_PARAM, id, NULL, 0);
		if (err)
			ret = param_error(id, err);
	}

	return ret;
}

/* These two leave the records in @params->ring, for the caller to drain. */
int record_params__inject_start(struct record_params *params)
{
	return record_params__inject(params, params->start);
}

int record_params__inject_end(struct record_params *params)
{
	return record_params__inject(params, params->end);
}
