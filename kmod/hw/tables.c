// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "registers.h"

static const struct gpuc_generation *const generations[] = {
	&gpuc_gfx6,   &gpuc_gfx7,    &gpuc_gfx8,    &gpuc_gfx9,	 &gpuc_gfx906, &gpuc_gfx908,
	&gpuc_gfx90a, &gpuc_gfx10_1, &gpuc_gfx10_3, &gpuc_gfx11, &gpuc_gfx12,
};

static const char *const block_names[GPUC_BLOCK_COUNT] = {
	[GPUC_BLOCK_GRBM] = "GRBM", [GPUC_BLOCK_GRBMSE] = "GRBMSE", [GPUC_BLOCK_GRBMH] = "GRBMH",
	[GPUC_BLOCK_CPC] = "CPC",   [GPUC_BLOCK_CPF] = "CPF",	    [GPUC_BLOCK_SPI] = "SPI",
	[GPUC_BLOCK_SQ] = "SQ",	    [GPUC_BLOCK_SQG] = "SQG",	    [GPUC_BLOCK_SQ_WGP] = "SQ_WGP",
	[GPUC_BLOCK_TA] = "TA",	    [GPUC_BLOCK_TD] = "TD",	    [GPUC_BLOCK_TCP] = "TCP",
	[GPUC_BLOCK_TCC] = "TCC",   [GPUC_BLOCK_TCA] = "TCA",	    [GPUC_BLOCK_GL1A] = "GL1A",
	[GPUC_BLOCK_GL1C] = "GL1C", [GPUC_BLOCK_GL2A] = "GL2A",	    [GPUC_BLOCK_GL2C] = "GL2C",
};

const struct gpuc_generation *gpuc_generation_at(unsigned int index)
{
	return index < GPUC_LENGTH(generations) ? generations[index] : NULL;
}

const struct gpuc_generation *gpuc_generation_by_name(const char *name)
{
	unsigned int i;

	for (i = 0; i < GPUC_LENGTH(generations); i++)
		if (strcmp(generations[i]->name, name) == 0)
			return generations[i];
	return NULL;
}

const struct gpuc_block *gpuc_block_of(const struct gpuc_generation *generation, unsigned int block)
{
	if (block >= GPUC_BLOCK_COUNT || !generation->blocks[block].slots)
		return NULL;
	return &generation->blocks[block];
}

const char *gpuc_block_name(unsigned int block)
{
	return block < GPUC_BLOCK_COUNT ? block_names[block] : NULL;
}
