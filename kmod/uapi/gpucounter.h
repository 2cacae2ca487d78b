/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctl interface of the gpucounter module.
 *
 * Every AMD GPU that the module has seen gets a misc device, also one that it refused:
 *
 *	/dev/gpucounter/<PCI address>
 *	/sys/class/misc/gpucounter-<PCI address>/reason	enum gpuc_reason in decimal, as in gpuc_info
 *	/sys/class/misc/gpucounter-<PCI address>/detail	a line of text, as in gpuc_info
 *
 * Anyone may read the two attributes. A measurement is LEASE once, CONFIGURE once per set of
 * counters, then START and READ around each piece of work. Closing the file stops, restores the
 * registers and ends the lease. Whoever holds the open file may use it: privileges are checked at
 * open, except where CAP_SYS_ADMIN is named below.
 *
 * All structures have the same layout for 32-bit and 64-bit callers. Reserved fields and unknown
 * flags must be zero. Pointers travel as __u64, each with a count of elements.
 */
#ifndef GPUC_UAPI_GPUCOUNTER_H
#define GPUC_UAPI_GPUCOUNTER_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define GPUC_ABI_VERSION 1

#define GPUC_MAX_SE 8 /* shader engines */
#define GPUC_MAX_SA 2 /* shader arrays in an engine */
#define GPUC_MAX_COUNTERS 128 /* in one configuration */
#define GPUC_MAX_VALUES 2048 /* in one sample */
#define GPUC_MAX_LOG 4096 /* register accesses kept between two GPUC_IOC_LOG calls */

/* Why a call failed. The numbers are ABI. */
enum gpuc_reason {
	GPUC_REASON_NONE = 0,

	/* The module refused the card: ENODEV. */
	GPUC_REASON_NO_DRIVER = 1,
	GPUC_REASON_RADEON_DRIVER = 2,
	GPUC_REASON_OTHER_DRIVER = 3, /* such as vfio-pci */
	GPUC_REASON_NO_KERNEL_BTF = 4,
	GPUC_REASON_NO_AMDGPU_BTF = 5,
	GPUC_REASON_BTF_MISMATCH = 6, /* a member is missing or has another type */
	GPUC_REASON_DEVICE_MISMATCH = 7, /* amdgpu's record does not describe this device */
	GPUC_REASON_VIRTUAL_FUNCTION = 8,
	GPUC_REASON_SEVERAL_DIES = 9,
	GPUC_REASON_UNKNOWN_CHIP = 10,
	GPUC_REASON_BAD_SHAPE = 11,
	GPUC_REASON_BAD_BAR = 12, /* missing, too short or not mappable */
	GPUC_REASON_BAD_BASE = 13, /* the GC registers are not where the tables expect */
	GPUC_REASON_DETACHED = 14, /* unbound or unplugged since the file was opened */

	/* The caller may not, or not now. */
	GPUC_REASON_NOT_SELF_TESTED = 20, /* EPERM */
	GPUC_REASON_NOT_ADMIN = 21, /* EPERM */
	GPUC_REASON_LEASED = 22, /* EBUSY: by another file, or by perf */
	GPUC_REASON_NO_LEASE = 23, /* EINVAL, as are the next three */
	GPUC_REASON_BAD_RENDER_FD = 24,
	GPUC_REASON_NOT_CONFIGURED = 25,
	GPUC_REASON_NOT_STARTED = 26,

	/* The request is wrong: EINVAL, but ENOSPC for the last three. */
	GPUC_REASON_BAD_VERSION = 30,
	GPUC_REASON_RESERVED_SET = 31,
	GPUC_REASON_BAD_BLOCK = 32,
	GPUC_REASON_BAD_EVENT = 33,
	GPUC_REASON_BAD_INSTANCE = 34,
	GPUC_REASON_BAD_COUNT = 35,
	GPUC_REASON_NO_SLOT = 36,
	GPUC_REASON_TOO_MANY_VALUES = 37,
	GPUC_REASON_SHORT_BUFFER = 38,

	/* The gate stayed shut and no register was touched: EAGAIN, but EBUSY for the first. */
	GPUC_REASON_LOCK_TIMEOUT = 40,
	GPUC_REASON_NO_POWER_HOLD = 41, /* GFXOFF is allowed, or the core is off */
	GPUC_REASON_IN_RESET = 42,
	GPUC_REASON_WAS_RESET = 43, /* since START */
	GPUC_REASON_SUSPENDED = 44, /* now, or since START */
	GPUC_REASON_NO_HW_ACCESS = 45, /* shutdown, or a PCI error */
	GPUC_REASON_RESUME_FAILED = 46, /* runtime PM could not wake the card */

	/* The registers said no: EIO, but EBUSY for the first and ENODEV for the second. */
	GPUC_REASON_OTHER_PROFILER = 50, /* counting when we came to arm */
	GPUC_REASON_ALL_ONES = 51, /* the card is off the bus; the lease ends */
	GPUC_REASON_INDEX_CHANGED = 52,
	GPUC_REASON_REPROGRAMMED = 53, /* someone changed the state or a select */
	GPUC_REASON_CLOCK_GATED = 54,
	GPUC_REASON_CLOCK_DEAD = 55,
	GPUC_REASON_CLOCK_JUMPED = 56, /* the sentinel disagrees with the time that passed */
	GPUC_REASON_LATCH_TIMEOUT = 57,

	/* Why perf's totals froze; no call returns it. */
	GPUC_REASON_OVERFLOW = 60, /* a counter wrapped or saturated */
};

enum gpuc_block_id {
	GPUC_BLOCK_GRBM = 0,
	GPUC_BLOCK_GRBMSE = 1,
	GPUC_BLOCK_GRBMH = 2,
	GPUC_BLOCK_CPC = 3,
	GPUC_BLOCK_CPF = 4,
	GPUC_BLOCK_SPI = 5,
	GPUC_BLOCK_SQ = 6,
	GPUC_BLOCK_SQG = 7,
	GPUC_BLOCK_SQ_WGP = 8,
	GPUC_BLOCK_TA = 9,
	GPUC_BLOCK_TD = 10,
	GPUC_BLOCK_TCP = 11,
	GPUC_BLOCK_TCC = 12,
	GPUC_BLOCK_TCA = 13,
	GPUC_BLOCK_GL1A = 14,
	GPUC_BLOCK_GL1C = 15,
	GPUC_BLOCK_GL2A = 16,
	GPUC_BLOCK_GL2C = 17,
	GPUC_BLOCK_COUNT
};

/* Starts every argument. The module writes @reason back also when the call fails. */
struct gpuc_header {
	__u32 version; /* in: GPUC_ABI_VERSION */
	__u32 reason; /* out: enum gpuc_reason */
};

/* Which units a card has, by physical number. */
struct gpuc_shape {
	__u32 num_se;
	__u32 sa_per_se;
	__u32 cu_mask[GPUC_MAX_SE][GPUC_MAX_SA]; /* active CUs; from gfx10, two bits per WGP */
	__u32 l2_mask; /* active L2 channels */
	__u32 reserved;
};

#define GPUC_INFO_SELF_TESTED (1U << 0)
#define GPUC_INFO_LEASED (1U << 1)

/* Needs no lease and touches no register. It succeeds on a refused card too. */
struct gpuc_info {
	struct gpuc_header header;
	__u32 state; /* a refusal, else GPUC_REASON_NOT_SELF_TESTED, else GPUC_REASON_NONE */
	__u32 flags;
	__u32 pci_device;
	__u32 reserved;
	char asic[16]; /* "vega10": names a row of the chip table; empty if refused */
	struct gpuc_shape shape;
	char detail[128]; /* more about a refusal, such as the member that BTF lacks */
};

/* Opens a card that has not passed its self-test, and logs accesses. Needs CAP_SYS_ADMIN. */
#define GPUC_LEASE_SELFTEST (1U << 0)

/*
 * Makes this file the card's only user until it is closed. The module keeps a reference to
 * @render_fd, an amdgpu node of the same card, so that a power hold made on it outlives the caller.
 */
struct gpuc_lease {
	struct gpuc_header header;
	__s32 render_fd;
	__u32 flags;
};

#define GPUC_ALL_INSTANCES 0xffff

/* Counters that name the same block and event share a slot. GRBM event 0 never needs one. */
struct gpuc_counter {
	__u16 block; /* enum gpuc_block_id */
	__u16 event;
	__u16 instance; /* among the block's active instances, or GPUC_ALL_INSTANCES */
	/*
	 * The most that one instance can count in a clock, or 0 if unknown. It lets the module skip
	 * a high word that cannot have changed, and tell when a 32-bit counter may have wrapped.
	 * Such a counter of unknown rate is taken to count 128 at most.
	 */
	__u16 max_rate;
};

/* Checks and keeps a set of counters, in place of the last. Touches no register. */
struct gpuc_configure {
	struct gpuc_header header;
	__aligned_u64 counters; /* struct gpuc_counter[num_counters] */
	__u32 num_counters;
	__u32 num_values; /* out: one per counter and instance, in the order asked for */
	__u32 rejected; /* out: which counter a refusal is about */
	__u32 reserved;
};

/* Arm even though the counters are running for someone else. */
#define GPUC_START_FORCE (1U << 0)

/* Counts from zero. Only the first START after CONFIGURE, STOP or a failure programs selects. */
struct gpuc_start {
	struct gpuc_header header;
	__u32 flags;
	__u32 reserved;
};

/* Stands for a value, until the next START, once one of the flags below applied to it. */
#define GPUC_VALUE_INVALID (~(__u64)0)
#define GPUC_SAMPLE_WRAPPED (1U << 0) /* went backwards, or was read too seldom for 32 bits */
#define GPUC_SAMPLE_SATURATED (1U << 1)

/* All since START. */
struct gpuc_sample {
	__aligned_u64 clocks; /* the sentinel */
	__aligned_u64 min_ns; /* the counters ran at least this long */
	__aligned_u64 max_ns; /* and at most this long */
	__u32 flags;
	__u32 reserved;
};

/* Latches every counter at once and gives totals since START. Counting goes on. */
struct gpuc_read {
	struct gpuc_header header;
	__aligned_u64 values; /* __u64[num_values] */
	__u32 num_values; /* in: room; out: needed */
	__u32 reserved;
	struct gpuc_sample sample; /* out */
};

/* The self-test's first access: reads GRBM_STATUS, which has no banks, a few times. */
struct gpuc_probe {
	struct gpuc_header header;
	__u32 status; /* out */
	__u32 read_ns; /* out: the mean time of a read */
};

struct gpuc_access {
	__u32 offset; /* bytes into the BAR */
	__u32 value;
	__u32 is_write;
	__u32 reserved;
};

/* Takes the accesses logged since the last call, under a GPUC_LEASE_SELFTEST lease. */
struct gpuc_log {
	struct gpuc_header header;
	__aligned_u64 accesses; /* struct gpuc_access[num_accesses] */
	__u32 num_accesses; /* in: room; out: written */
	__u32 dropped; /* out: accesses that did not fit */
};

#define GPUC_IOC_MAGIC 0xC7
#define GPUC_IOC_INFO _IOWR(GPUC_IOC_MAGIC, 0, struct gpuc_info)
#define GPUC_IOC_LEASE _IOWR(GPUC_IOC_MAGIC, 1, struct gpuc_lease)
#define GPUC_IOC_CONFIGURE _IOWR(GPUC_IOC_MAGIC, 2, struct gpuc_configure)
#define GPUC_IOC_START _IOWR(GPUC_IOC_MAGIC, 3, struct gpuc_start)
#define GPUC_IOC_READ _IOWR(GPUC_IOC_MAGIC, 4, struct gpuc_read)
/*
 * Resets the counters and restores what START changed, unless another profiler has taken them over
 * and is still counting. The lease and configuration stay.
 */
#define GPUC_IOC_STOP _IOWR(GPUC_IOC_MAGIC, 5, struct gpuc_header)
#define GPUC_IOC_PROBE _IOWR(GPUC_IOC_MAGIC, 6, struct gpuc_probe)
#define GPUC_IOC_LOG _IOWR(GPUC_IOC_MAGIC, 7, struct gpuc_log)
/*
 * Marks the card as self-tested until the module is unloaded. Needs CAP_SYS_ADMIN and a
 * GPUC_LEASE_SELFTEST lease. Across reboots, the module parameter "passed" does the same. It lists
 * <PCI address>/<PCI device id>, so that another model in the slot is closed again:
 *
 *	options gpucounter passed=0000:03:00.0/687f,0000:0a:00.0/744c
 */
#define GPUC_IOC_UNLOCK _IOWR(GPUC_IOC_MAGIC, 8, struct gpuc_header)

#endif
