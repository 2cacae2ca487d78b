/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* One card's part of amdgpu's data. The module writes only the locks, and calls no amdgpu code. */
#ifndef GPUC_AMDGPU_H
#define GPUC_AMDGPU_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/rwsem.h>

#include "hw/gpu.h"
#include "layout.h"

#define GPUC_MAX_MUTEXES 6
#define GPUC_DETAIL_SIZE sizeof_field(struct gpuc_info, detail)

/* The pointers are valid until amdgpu unbinds. */
struct gpuc_amdgpu {
	struct gpuc_gpu gpu;
	struct rw_semaphore *reset_sem;
	struct mutex *mutexes[GPUC_MAX_MUTEXES];
	unsigned int num_mutexes;
	const u32 *gfx_off_req_count;
	const bool *gfx_off_state;
	const atomic_t *in_gpu_reset;
	const atomic_t *reset_counter;
	const bool *in_suspend;
	const bool *no_hw_access;
	const bool *shutdown;
};

/* On a refusal these two describe it in @detail, which has GPUC_DETAIL_SIZE bytes. */

/* Resolves the layout of the running amdgpu, which is a module unless @built_in. */
enum gpuc_reason gpuc_layout_load(struct gpuc_layout *layout, bool built_in, char *detail);

/* Call with @pdev's device lock held. Touches no register. */
enum gpuc_reason gpuc_amdgpu_find(struct gpuc_amdgpu *amdgpu, struct pci_dev *pdev, char *detail);

#define gpuc_refuse(detail, reason, ...) (snprintf(detail, GPUC_DETAIL_SIZE, __VA_ARGS__), (reason))

#endif
