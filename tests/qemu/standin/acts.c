// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Things that amdgpu does behind a profiler's back, each played by a thread of its own. Write to
 * the device's "standin" attribute:
 *
 *	begin ACT	enter it and stay there; returns once it is entered
 *	churn ACT	enter and leave it again and again, at random times
 *	end ACT
 *
 * Reading the attribute gives "name value" lines of the stand-in's state.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/prandom.h>

#include "amdgpu.h"

struct act {
	const char *name;
	void (*play)(struct amdgpu_device *adev, const struct act *act, bool enter);
	size_t first, second; /* offsets of the members that it is about */
};

struct actor {
	struct amdgpu_device *adev;
	const struct act *act;
	struct task_struct *thread;
	struct completion entered;
	bool churns;
};

#define AT(member) offsetof(struct amdgpu_device, member)

/* Code that narrows the index and writes to one bank, under nothing but this one lock. */
static void banked_write(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	struct mutex *lock = (void *)adev + act->first;

	if (enter) {
		mutex_lock(lock);
		rig_call(adev, "claim");
	} else {
		rig_call(adev, "release");
		mutex_unlock(lock);
	}
}

/* The real driver nests one pair in both orders. The subclass keeps lockdep from minding that. */
static void nest(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	struct mutex *outer = (void *)adev + act->first;
	struct mutex *inner = (void *)adev + act->second;

	if (enter) {
		mutex_lock_nested(outer, SINGLE_DEPTH_NESTING);
		usleep_range(100, 200);
		mutex_lock(inner);
		rig_call(adev, "claim");
	} else {
		rig_call(adev, "release");
		mutex_unlock(inner);
		mutex_unlock(outer);
	}
}

static void raise_flag(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	*(bool *)((void *)adev + act->first) = enter;
}

/* A state that only a flag shows. No lock is held, so it cannot be entered under a reader. */
static void flagged(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	raise_flag(adev, act, enter);
	rig_call(adev, enter ? "claim" : "release");
}

static void pci_error(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	adev->pdev->error_state = enter ? pci_channel_io_frozen : pci_channel_io_normal;
	rig_call(adev, enter ? "claim" : "release");
}

/* The first step of amdgpu_device_lock_reset_domain(). */
static void reset_flag(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	atomic_set(&adev->reset_domain->in_gpu_reset, enter);
}

/* amdgpu_device_unlock_reset_domain() clears the flag while it still holds the semaphore. */
static void reset_semaphore(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	if (enter) {
		down_write(&adev->reset_domain->sem);
		standin_cut_power(adev);
	} else {
		standin_restore_power(adev);
		up_write(&adev->reset_domain->sem);
	}
}

static void ring_reset(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	if (enter)
		atomic_inc(&adev->gpu_reset_counter);
}

static void full_reset(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	reset_flag(adev, act, enter);
	reset_semaphore(adev, act, enter);
	ring_reset(adev, act, enter);
}

/* debugfs' amdgpu_gfxoff can drop anyone's reference. */
static void drop_hold(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	amdgpu_gfx_off_ctrl(adev, enter);
}

/* The count is 0 and the core still on, but the work that turns it off takes no lock. */
static void expire_hold(struct amdgpu_device *adev, const struct act *act, bool enter)
{
	mutex_lock(&adev->gfx.gfx_off_mutex);
	adev->gfx.gfx_off_req_count += enter ? -1 : 1;
	rig_call(adev, enter ? "claim" : "release");
	mutex_unlock(&adev->gfx.gfx_off_mutex);
}

static const struct act acts[] = {
	{ "grbm_idx_mutex", banked_write, AT(grbm_idx_mutex) },
	{ "srbm_mutex", banked_write, AT(srbm_mutex) },
	{ "gfx_off_mutex", banked_write, AT(gfx.gfx_off_mutex) },
	{ "stable_pstate_ctx_lock", banked_write, AT(pm.stable_pstate_ctx_lock) },
	{ "pm_mutex", banked_write, AT(pm.mutex) },
#if LAYOUT == 612
	{ "reset_sem_mutex", banked_write, AT(gfx.reset_sem_mutex) },
#endif
	{ "srbm_then_grbm", nest, AT(srbm_mutex), AT(grbm_idx_mutex) },
	{ "grbm_then_srbm", nest, AT(grbm_idx_mutex), AT(srbm_mutex) },
	{ "in_suspend", flagged, AT(in_suspend) },
	{ "no_hw_access", flagged, AT(no_hw_access) },
	{ "shutdown", flagged, AT(shutdown) },
	{ "pci_error", pci_error },
	{ "reset", full_reset },
	{ "reset_flag", reset_flag },
	{ "reset_semaphore", reset_semaphore },
	{ "ring_reset", ring_reset },
	{ "drop_hold", drop_hold },
	{ "expire_hold", expire_hold },
	{ "smu_refuses", raise_flag, AT(standin.smu_refuses) },
};
static_assert(ARRAY_SIZE(acts) <= MAX_ACTS);

static void nap(struct rnd_state *random, u32 most_us)
{
	u32 us = 1 + prandom_u32_state(random) % most_us;

	usleep_range(us, us + 10);
}

static int play(void *data)
{
	struct actor *actor = data;
	const struct act *act = actor->act;
	struct rnd_state random;

	prandom_seed_state(&random, act - acts);
	do {
		act->play(actor->adev, act, true);
		atomic_inc(&actor->adev->standin.turns);
		complete(&actor->entered);
		nap(&random, 1000);
		while (!actor->churns && !kthread_should_stop())
			schedule_timeout_interruptible(HZ / 10);
		act->play(actor->adev, act, false);
		nap(&random, 20000);
	} while (!kthread_should_stop());
	return 0;
}

static int begin_act(struct amdgpu_device *adev, size_t index, bool churns)
{
	struct actor *actor;

	if (adev->standin.actors[index])
		return -EBUSY;
	actor = kzalloc(sizeof(*actor), GFP_KERNEL);
	if (!actor)
		return -ENOMEM;
	*actor = (struct actor){ .adev = adev, .act = &acts[index], .churns = churns };
	init_completion(&actor->entered);
	actor->thread = kthread_run(play, actor, "standin");
	if (IS_ERR(actor->thread)) {
		kfree(actor);
		return -ENOMEM;
	}
	adev->standin.actors[index] = actor;
	wait_for_completion(&actor->entered);
	return 0;
}

static void end_act(struct amdgpu_device *adev, size_t index)
{
	struct actor *actor = adev->standin.actors[index];

	if (!actor)
		return;
	kthread_stop(actor->thread);
	kfree(actor);
	adev->standin.actors[index] = NULL;
}

/* The attribute is gone by now, so no lock is needed. */
void standin_end_acts(struct amdgpu_device *adev)
{
	for (size_t i = 0; i < ARRAY_SIZE(acts); i++)
		end_act(adev, i);
}

static ssize_t standin_store(struct device *dev, struct device_attribute *attr, const char *text,
			     size_t length)
{
	struct amdgpu_device *adev = dev_to_adev(dev);
	char verb[8], name[32];
	size_t index = 0;
	int err = 0;

	if (sscanf(text, "%7s %31s", verb, name) != 2)
		return -EINVAL;
	while (strcmp(acts[index].name, name)) {
		if (++index == ARRAY_SIZE(acts))
			return -ENOENT;
	}

	mutex_lock(&adev->standin.actors_lock);
	if (!strcmp(verb, "end"))
		end_act(adev, index);
	else
		err = begin_act(adev, index, !strcmp(verb, "churn"));
	mutex_unlock(&adev->standin.actors_lock);
	return err ?: length;
}

static int count_held_locks(struct amdgpu_device *adev)
{
	int held = rwsem_is_locked(&adev->reset_domain->sem);

	for (size_t i = 0; i < ARRAY_SIZE(acts); i++) {
		if (acts[i].play == banked_write)
			held += mutex_is_locked((void *)adev + acts[i].first);
	}
	return held;
}

static ssize_t standin_show(struct device *dev, struct device_attribute *attr, char *text)
{
	struct amdgpu_device *adev = dev_to_adev(dev);

	return sysfs_emit(text, "layout %d\npstate %u\npm_references %d\nheld_locks %d\nturns %d\n",
			  LAYOUT, adev->standin.pstate, atomic_read(&dev->power.usage_count),
			  count_held_locks(adev), atomic_read(&adev->standin.turns));
}
DEVICE_ATTR_RW(standin);
