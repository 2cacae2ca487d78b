// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Counter registers that several generations share, named for the first that has them. */
#include "registers.h"

const struct gpuc_slot gpuc_gfx7_grbm[] = {
	{ .select = 0x36100, .lo = 0x34100, .hi = 0x34104 },
	{ .select = 0x36104, .lo = 0x3410c, .hi = 0x34110 },
};

const struct gpuc_slot gpuc_gfx7_grbmse[] = {
	{ .select = 0x36108, .lo = 0x34114, .hi = 0x34118 },
	{ .select = 0x3610c, .lo = 0x3411c, .hi = 0x34120 },
	{ .select = 0x36110, .lo = 0x34124, .hi = 0x34128 },
	{ .select = 0x36114, .lo = 0x3412c, .hi = 0x34130 },
};

const struct gpuc_slot gpuc_gfx7_cpc[] = {
	{ .select = 0x36024, .select1 = 0x36010, .lo = 0x34018, .hi = 0x3401c },
	{ .select = 0x3600c, .lo = 0x34010, .hi = 0x34014 },
};

const struct gpuc_slot gpuc_gfx7_cpf[] = {
	{ .select = 0x3601c, .select1 = 0x36018, .lo = 0x34028, .hi = 0x3402c },
	{ .select = 0x36014, .lo = 0x34020, .hi = 0x34024 },
};

const struct gpuc_slot gpuc_gfx7_spi[] = {
	{ .select = 0x36600, .select1 = 0x36610, .lo = 0x34604, .hi = 0x34600 },
	{ .select = 0x36604, .select1 = 0x36614, .lo = 0x3460c, .hi = 0x34608 },
	{ .select = 0x36608, .select1 = 0x36618, .lo = 0x34614, .hi = 0x34610 },
	{ .select = 0x3660c, .select1 = 0x3661c, .lo = 0x3461c, .hi = 0x34618 },
	{ .select = 0x36620, .lo = 0x34624, .hi = 0x34620 },
	{ .select = 0x36624, .lo = 0x3462c, .hi = 0x34628 },
};

/* The second eight are for gfx10. */
const struct gpuc_slot gpuc_gfx7_sq[] = {
	{ .select = 0x36700, .lo = 0x34700, .hi = 0x34704 },
	{ .select = 0x36704, .lo = 0x34708, .hi = 0x3470c },
	{ .select = 0x36708, .lo = 0x34710, .hi = 0x34714 },
	{ .select = 0x3670c, .lo = 0x34718, .hi = 0x3471c },
	{ .select = 0x36710, .lo = 0x34720, .hi = 0x34724 },
	{ .select = 0x36714, .lo = 0x34728, .hi = 0x3472c },
	{ .select = 0x36718, .lo = 0x34730, .hi = 0x34734 },
	{ .select = 0x3671c, .lo = 0x34738, .hi = 0x3473c },
	{ .select = 0x36720, .lo = 0x34740, .hi = 0x34744 },
	{ .select = 0x36724, .lo = 0x34748, .hi = 0x3474c },
	{ .select = 0x36728, .lo = 0x34750, .hi = 0x34754 },
	{ .select = 0x3672c, .lo = 0x34758, .hi = 0x3475c },
	{ .select = 0x36730, .lo = 0x34760, .hi = 0x34764 },
	{ .select = 0x36734, .lo = 0x34768, .hi = 0x3476c },
	{ .select = 0x36738, .lo = 0x34770, .hi = 0x34774 },
	{ .select = 0x3673c, .lo = 0x34778, .hi = 0x3477c },
};

const struct gpuc_slot gpuc_gfx7_ta[] = {
	{ .select = 0x36b00, .select1 = 0x36b04, .lo = 0x34b00, .hi = 0x34b04 },
	{ .select = 0x36b08, .lo = 0x34b08, .hi = 0x34b0c },
};

const struct gpuc_slot gpuc_gfx7_td[] = {
	{ .select = 0x36c00, .select1 = 0x36c04, .lo = 0x34c00, .hi = 0x34c04 },
	{ .select = 0x36c08, .lo = 0x34c08, .hi = 0x34c0c },
};

const struct gpuc_slot gpuc_gfx7_tcp[] = {
	{ .select = 0x36d00, .select1 = 0x36d04, .lo = 0x34d00, .hi = 0x34d04 },
	{ .select = 0x36d08, .select1 = 0x36d0c, .lo = 0x34d08, .hi = 0x34d0c },
	{ .select = 0x36d10, .lo = 0x34d10, .hi = 0x34d14 },
	{ .select = 0x36d14, .lo = 0x34d18, .hi = 0x34d1c },
};

const struct gpuc_slot gpuc_gfx7_tcc[] = {
	{ .select = 0x36e00, .select1 = 0x36e04, .lo = 0x34e00, .hi = 0x34e04 },
	{ .select = 0x36e08, .select1 = 0x36e0c, .lo = 0x34e08, .hi = 0x34e0c },
	{ .select = 0x36e10, .lo = 0x34e10, .hi = 0x34e14 },
	{ .select = 0x36e14, .lo = 0x34e18, .hi = 0x34e1c },
};

const struct gpuc_slot gpuc_gfx7_tca[] = {
	{ .select = 0x36e40, .select1 = 0x36e44, .lo = 0x34e40, .hi = 0x34e44 },
	{ .select = 0x36e48, .select1 = 0x36e4c, .lo = 0x34e48, .hi = 0x34e4c },
	{ .select = 0x36e50, .lo = 0x34e50, .hi = 0x34e54 },
	{ .select = 0x36e54, .lo = 0x34e58, .hi = 0x34e5c },
};

const struct gpuc_slot gpuc_gfx10_gl1a[] = {
	{ .select = 0x37700, .select1 = 0x37704, .lo = 0x35700, .hi = 0x35704 },
	{ .select = 0x37708, .lo = 0x35708, .hi = 0x3570c },
	{ .select = 0x3770c, .lo = 0x35710, .hi = 0x35714 },
	{ .select = 0x37710, .lo = 0x35718, .hi = 0x3571c },
};

const struct gpuc_slot gpuc_gfx10_gl1c[] = {
	{ .select = 0x36e80, .select1 = 0x36e84, .lo = 0x34e80, .hi = 0x34e84 },
	{ .select = 0x36e88, .lo = 0x34e88, .hi = 0x34e8c },
	{ .select = 0x36e8c, .lo = 0x34e90, .hi = 0x34e94 },
	{ .select = 0x36e90, .lo = 0x34e98, .hi = 0x34e9c },
};

const struct gpuc_slot gpuc_gfx11_sqg[] = {
	{ .select = 0x36740, .lo = 0x34790, .hi = 0x34794 },
	{ .select = 0x36744, .lo = 0x34798, .hi = 0x3479c },
	{ .select = 0x36748, .lo = 0x347a0, .hi = 0x347a4 },
	{ .select = 0x3674c, .lo = 0x347a8, .hi = 0x347ac },
	{ .select = 0x36750, .lo = 0x347b0, .hi = 0x347b4 },
	{ .select = 0x36754, .lo = 0x347b8, .hi = 0x347bc },
	{ .select = 0x36758, .lo = 0x347c0, .hi = 0x347c4 },
	{ .select = 0x3675c, .lo = 0x347c8, .hi = 0x347cc },
};

const struct gpuc_slot gpuc_gfx11_sq_wgp[] = {
	{ .select = 0x36700, .lo = 0x34700 }, { .select = 0x36708, .lo = 0x34708 },
	{ .select = 0x36710, .lo = 0x34710 }, { .select = 0x36718, .lo = 0x34718 },
	{ .select = 0x36720, .lo = 0x34720 }, { .select = 0x36728, .lo = 0x34728 },
	{ .select = 0x36730, .lo = 0x34730 }, { .select = 0x36738, .lo = 0x34738 },
};
