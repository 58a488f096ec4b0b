/* SPDX-License-Identifier: GPL-2.0 */
/* Include this after FIXTURE(any), to run its tests on every kind of source. */

FIXTURE_VARIANT(any) {
	struct source source;
};

FIXTURE_VARIANT_ADD(any, tracepoint) {
	.source = TRACEPOINT_SOURCE,
};

FIXTURE_VARIANT_ADD(any, syscall) {
	.source = SYSCALL_SOURCE,
};

FIXTURE_VARIANT_ADD(any, module) {
	.source = { .event = "perf_test/perf_test_hit", .module = "perf_test_event",
		    .hit = hit_module },
};

FIXTURE_VARIANT_ADD(any, kprobe) {
	.source = { .probe = "kprobe", .hit = hit_kprobe },
};

FIXTURE_VARIANT_ADD(any, kretprobe) {
	.source = { .probe = "kprobe", .retprobe = true, .hit = hit_kprobe },
};

FIXTURE_VARIANT_ADD(any, tracefs_kprobe) {
	.source = { .event = PROBE_EVENT, .probe = "kprobe", .hit = hit_kprobe },
};

FIXTURE_VARIANT_ADD(any, uprobe) {
	.source = { .probe = "uprobe", .hit = hit_uprobe },
};

FIXTURE_VARIANT_ADD(any, uretprobe) {
	.source = { .probe = "uprobe", .retprobe = true, .hit = hit_uprobe },
};

FIXTURE_VARIANT_ADD(any, tracefs_uprobe) {
	.source = { .event = PROBE_EVENT, .probe = "uprobe", .hit = hit_uprobe },
};
