/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The only way that this folder reaches a GPU. */
#ifndef GPUC_HW_IO_H
#define GPUC_HW_IO_H

#include "../uapi/gpucounter.h"
#include "port.h"

#ifdef __cplusplus
extern "C" {
#endif

struct gpuc_io {
	__u32 (*read32)(void *ctx, __u32 offset);
	void (*write32)(void *ctx, __u32 offset, __u32 value);
	/* Monotonic time. NULL where the GPU's clock has nothing to do with the host's. */
	__u64 (*now_ns)(void *ctx);
	void *ctx;
};

#define GPUC_GRBM_STATUS 0x8010 /* on every Radeon since R600 */

/* What a read gives when nothing answers. */
#define GPUC_ALL_ONES 0xffffffffU

static inline __u64 gpuc_now(const struct gpuc_io *io)
{
	return io->now_ns ? io->now_ns(io->ctx) : 0;
}

/* The self-test's register log. Zero it to begin, and to empty it. */
struct gpuc_recorder {
	struct gpuc_io inner;
	__u32 count;
	__u32 dropped;
	struct gpuc_access accesses[GPUC_MAX_LOG];
};

/* An io that passes everything to @inner and appends it to @recorder. */
struct gpuc_io gpuc_recording_io(struct gpuc_recorder *recorder, const struct gpuc_io *inner);

/* GPUC_IOC_PROBE, as one batch: fills in @probe's status and read_ns. */
enum gpuc_reason gpuc_probe_bus(const struct gpuc_io *io, struct gpuc_probe *probe);

/* The negative errno that goes with a reason; 0 for GPUC_REASON_NONE. */
int gpuc_reason_errno(enum gpuc_reason reason);

#ifdef __cplusplus
}
#endif
#endif
