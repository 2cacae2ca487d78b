// SPDX-License-Identifier: GPL-2.0 OR MIT
/* RDNA 4. */
#include "registers.h"

static const struct gpuc_slot grbmh[] = {
	{ .select = 0x363e0, .lo = 0x343e8, .hi = 0x343ec },
	{ .select = 0x363e4, .lo = 0x343f0, .hi = 0x343f4 },
};

static const struct gpuc_slot spi[] = {
	{ .select = 0x36600, .select1 = 0x36618, .lo = 0x34604, .hi = 0x34600 },
	{ .select = 0x36604, .select1 = 0x3661c, .lo = 0x3460c, .hi = 0x34608 },
	{ .select = 0x36608, .select1 = 0x36620, .lo = 0x34614, .hi = 0x34610 },
	{ .select = 0x3660c, .select1 = 0x36624, .lo = 0x3461c, .hi = 0x34618 },
	{ .select = 0x36610, .select1 = 0x36628, .lo = 0x34624, .hi = 0x34620 },
	{ .select = 0x36614, .select1 = 0x3662c, .lo = 0x3462c, .hi = 0x34628 },
};

static const struct gpuc_slot gl1a[] = {
	{ .select = 0x37700, .select1 = 0x37704, .lo = 0x35700, .hi = 0x35704 },
	{ .select = 0x37708, .select1 = 0x3770c, .lo = 0x35708, .hi = 0x3570c },
	{ .select = 0x37710, .select1 = 0x37714, .lo = 0x35710, .hi = 0x35714 },
	{ .select = 0x37718, .select1 = 0x3771c, .lo = 0x35718, .hi = 0x3571c },
};

static const struct gpuc_slot gl1c[] = {
	{ .select = 0x36e80, .select1 = 0x36e84, .lo = 0x34e80, .hi = 0x34e84 },
	{ .select = 0x36e88, .select1 = 0x36e8c, .lo = 0x34e88, .hi = 0x34e8c },
	{ .select = 0x36e90, .select1 = 0x36e94, .lo = 0x34e90, .hi = 0x34e94 },
	{ .select = 0x36e98, .select1 = 0x36e9c, .lo = 0x34e98, .hi = 0x34e9c },
};

static const struct gpuc_slot gl2a[] = {
	{ .select = 0x36e40, .select1 = 0x36e44, .lo = 0x34e40, .hi = 0x34e44 },
	{ .select = 0x36e48, .select1 = 0x36e4c, .lo = 0x34e48, .hi = 0x34e4c },
	{ .select = 0x36e50, .select1 = 0x36e54, .lo = 0x34e50, .hi = 0x34e54 },
	{ .select = 0x36e58, .select1 = 0x36e5c, .lo = 0x34e58, .hi = 0x34e5c },
};

static const struct gpuc_slot gl2c[] = {
	{ .select = 0x36e00, .select1 = 0x36e04, .lo = 0x34e00, .hi = 0x34e04 },
	{ .select = 0x36e08, .select1 = 0x36e0c, .lo = 0x34e08, .hi = 0x34e0c },
	{ .select = 0x36e10, .select1 = 0x36e14, .lo = 0x34e10, .hi = 0x34e14 },
	{ .select = 0x36e18, .select1 = 0x36e1c, .lo = 0x34e18, .hi = 0x34e1c },
};

static const struct gpuc_block gfx12_blocks[GPUC_BLOCK_COUNT] = {
	[GPUC_BLOCK_GRBM] = { GPUC_SLOTS(gpuc_gfx7_grbm), GPUC_SINGLE, .max_event = 51,
			      .select_mask = 0x3f },
	[GPUC_BLOCK_GRBMH] = { GPUC_SLOTS(grbmh), GPUC_PER_SE(NONE), .max_event = 25,
			       .select_mask = 0x3f },
	[GPUC_BLOCK_CPC] = { GPUC_SLOTS(gpuc_gfx7_cpc), GPUC_SINGLE, .max_event = 55,
			     .select_mask = 0x3ff },
	[GPUC_BLOCK_CPF] = { GPUC_SLOTS(gpuc_gfx7_cpf), GPUC_SINGLE, .max_event = 43,
			     .select_mask = 0x3ff },
	[GPUC_BLOCK_SPI] = { GPUC_SLOTS(spi), GPUC_PER_SE(PARTLY), .max_event = 318,
			     .select_mask = 0x3ff },
	[GPUC_BLOCK_SQG] = { GPUC_SLOTS(gpuc_gfx11_sqg), GPUC_PER_SE(QUEUE), .max_event = 45,
			     .select_mask = 0x1ff },
	[GPUC_BLOCK_SQ_WGP] = { GPUC_SLOTS(gpuc_gfx11_sq_wgp), GPUC_PER_WGP, .max_event = 511,
				.select_mask = 0x1ff, .max_odd_event = 473 },
	[GPUC_BLOCK_TA] = { GPUC_SLOTS(gpuc_gfx7_ta), GPUC_PER_CU, .max_event = 254,
			    .select_mask = 0x3ff },
	[GPUC_BLOCK_TD] = { GPUC_SLOTS(gpuc_gfx7_td), GPUC_PER_CU, .max_event = 271,
			    .select_mask = 0x3ff },
	[GPUC_BLOCK_TCP] = { GPUC_SLOTS(gpuc_gfx7_tcp), GPUC_PER_CU, .max_event = 99,
			     .select_mask = 0x3ff },
	[GPUC_BLOCK_GL1A] = { GPUC_SLOTS(gl1a), GPUC_PER_SA(1), .max_event = 21,
			      .select_mask = 0x3ff },
	[GPUC_BLOCK_GL1C] = { GPUC_SLOTS(gl1c), GPUC_PER_SA(4), .max_event = 121,
			      .select_mask = 0x3ff },
	[GPUC_BLOCK_GL2A] = { GPUC_SLOTS(gl2a), GPUC_PER_ARBITER, .max_event = 114,
			      .select_mask = 0x3ff },
	[GPUC_BLOCK_GL2C] = { GPUC_SLOTS(gl2c), GPUC_PER_CHANNEL, .max_event = 249,
			      .select_mask = 0x3ff },
};

const struct gpuc_generation gpuc_gfx12 = {
	.name = "gfx12",
	.major = 12,
	.bar = 5,
	.blocks = gfx12_blocks,
	.controls = gpuc_gfx11_controls,
	.gfx_index = GPUC_GRBM_GFX_INDEX,
	.perfmon_cntl = GPUC_CP_PERFMON_CNTL,
	.gc_base = { 0x1260, 0xa000 },
	.clock_override = GPUC_RLC_CGTT_MGCG_OVERRIDE,
	.latch_fence = GPUC_SQG_PERFCOUNTER_CTRL,
	.quirks = GPUC_QUIRK_WGP_INDEX,
};
