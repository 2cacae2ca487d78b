/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Checks a set of counters and gives each a slot, alike for ioctl, perf and the simulator. */
#ifndef GPUC_HW_REQUEST_H
#define GPUC_HW_REQUEST_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

struct gpuc_request {
	struct gpuc_counter counters[GPUC_MAX_COUNTERS];
	__u8 slots[GPUC_MAX_COUNTERS]; /* by counter */
	__u16 events[GPUC_BLOCK_COUNT][GPUC_MAX_SLOTS];
	__u16 used[GPUC_BLOCK_COUNT]; /* a bit per slot */
	__u32 num_counters;
	__u32 num_values;
	__u32 rejected; /* which counter a refusal is about */
};

/*
 * Fills in @request, or says why the counters cannot be counted together. They can if each block is
 * asked for at most gpuc_block.slots different events, of which at most half are above its
 * max_odd_event. GRBM always counts as asked for GPUC_SENTINEL_EVENT.
 */
enum gpuc_reason gpuc_request_init(struct gpuc_request *request, const struct gpuc_gpu *gpu,
				   const struct gpuc_counter *counters, __u32 num_counters);

#ifdef __cplusplus
}
#endif
#endif
