// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "io.h"

#define PROBE_READS 16

static void record(struct gpuc_recorder *recorder, __u32 offset, __u32 value, bool is_write)
{
	struct gpuc_access access = { .offset = offset, .value = value, .is_write = is_write };

	if (recorder->count < GPUC_MAX_LOG)
		recorder->accesses[recorder->count++] = access;
	else
		recorder->dropped++;
}

static __u32 recorded_read(void *ctx, __u32 offset)
{
	struct gpuc_recorder *recorder = ctx;
	__u32 value = recorder->inner.read32(recorder->inner.ctx, offset);

	record(recorder, offset, value, false);
	return value;
}

static void recorded_write(void *ctx, __u32 offset, __u32 value)
{
	struct gpuc_recorder *recorder = ctx;

	recorder->inner.write32(recorder->inner.ctx, offset, value);
	record(recorder, offset, value, true);
}

static __u64 inner_now(void *ctx)
{
	struct gpuc_recorder *recorder = ctx;

	return recorder->inner.now_ns(recorder->inner.ctx);
}

struct gpuc_io gpuc_recording_io(struct gpuc_recorder *recorder, const struct gpuc_io *inner)
{
	struct gpuc_io io = {
		.read32 = recorded_read,
		.write32 = recorded_write,
		.now_ns = inner->now_ns ? inner_now : NULL,
		.ctx = recorder,
	};

	recorder->inner = *inner;
	return io;
}

enum gpuc_reason gpuc_probe_bus(const struct gpuc_io *io, struct gpuc_probe *probe)
{
	__u64 start = gpuc_now(io);
	int i;

	probe->read_ns = 0;
	for (i = 0; i < PROBE_READS; i++) {
		probe->status = io->read32(io->ctx, GPUC_GRBM_STATUS);
		if (probe->status == GPUC_ALL_ONES)
			return GPUC_REASON_ALL_ONES;
	}
	probe->read_ns = (gpuc_now(io) - start) / PROBE_READS;
	return GPUC_REASON_NONE;
}

int gpuc_reason_errno(enum gpuc_reason reason)
{
	switch (reason) {
	case GPUC_REASON_NONE:
		return 0;
	case GPUC_REASON_NO_DRIVER ... GPUC_REASON_DETACHED:
	case GPUC_REASON_ALL_ONES:
		return -ENODEV;
	case GPUC_REASON_NOT_SELF_TESTED:
	case GPUC_REASON_NOT_ADMIN:
		return -EPERM;
	case GPUC_REASON_LEASED:
	case GPUC_REASON_LOCK_TIMEOUT:
	case GPUC_REASON_OTHER_PROFILER:
		return -EBUSY;
	case GPUC_REASON_NO_SLOT ... GPUC_REASON_SHORT_BUFFER:
		return -ENOSPC;
	case GPUC_REASON_NO_POWER_HOLD ... GPUC_REASON_RESUME_FAILED:
		return -EAGAIN;
	case GPUC_REASON_INDEX_CHANGED ... GPUC_REASON_LATCH_TIMEOUT:
		return -EIO;
	default:
		return -EINVAL;
	}
}
