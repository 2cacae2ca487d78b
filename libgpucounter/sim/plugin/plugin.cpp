// The Oclgrind plugin: watches work-items on Oclgrind's threads, and feeds the model when a kernel ends.
#include "feeder.hpp"
#include "gpu.hpp"
#include "group_tracer.hpp"

#include <llvm/IR/Instruction.h>
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include <map>
#include <mutex>
#include <optional>

namespace gpuc::sim {
namespace {

using oclgrind::Memory;
using oclgrind::Size3;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

uint64_t flatten(Size3 id, Size3 size) {
    return id.x + size.x * (id.y + size.y * id.z);
}

// Private memory stands for registers, and out-of-bounds accesses, which Oclgrind reports, do not happen.
std::optional<Action> action_on(const Memory& memory, Action global, size_t address, size_t size) {
    if (memory.getAddressSpace() == oclgrind::AddrSpacePrivate || !memory.isAddressValid(address, size))
        return std::nullopt;
    if (memory.getAddressSpace() != oclgrind::AddrSpaceLocal)
        return global;
    return global == Action::load ? Action::lds_load : Action::lds_store;
}

// The work-group that one of Oclgrind's threads is running. A thread lasts for one dispatch.
struct Running {
    explicit Running(const Layout& layout) : tracer(layout) {}

    GroupTracer tracer;
    Size3 size;
    const WorkItem* item = nullptr;

    GroupTracer& tracer_of(const WorkItem* current) {
        if (current != item)
            tracer.switch_to(flatten(current->getLocalID(), size));
        item = current;
        return tracer;
    }
};
thread_local std::optional<Running> running;

class RadeonPlugin final : public oclgrind::Plugin {
public:
    RadeonPlugin(const oclgrind::Context* context, const gpucsim_chip& chip)
        : Plugin(context), layout_(chip), gpu_(layout_), feeder_(layout_) {}

    void kernelBegin(const oclgrind::KernelInvocation* invocation) override {
        code_.emplace(*invocation->getKernel()->getFunction());
        group_count_ = invocation->getNumGroups();
        next_group_ = 0;
    }

    void kernelEnd(const oclgrind::KernelInvocation*) override {
        // Groups still wait only if one before them died of a fatal error.
        for (const auto& [index, work] : waiting_)
            gpu_.run_group(work);
        waiting_.clear();
        feeder_.feed(gpu_.finish_dispatch());
    }

    void workGroupBegin(const WorkGroup* group) override {
        const Size3 size = group->getGroupSize();
        if (!running)
            running.emplace(layout_);
        running->size = size;
        running->item = nullptr;
        running->tracer.begin(size.x * size.y * size.z);
    }

    void workGroupBarrier(const WorkGroup*, uint32_t) override {
        running->tracer.barrier();
        running->item = nullptr;
    }

    // Threads finish groups in any order; the caches must see one order for counts to be repeatable.
    void workGroupComplete(const WorkGroup* group) override {
        const GroupWork& work = running->tracer.finish();
        const uint64_t index = flatten(group->getGroupID(), group_count_);
        const std::lock_guard guard(mutex_);
        if (index != next_group_) {
            waiting_.emplace(index, work);
            return;
        }
        gpu_.run_group(work);
        for (++next_group_; !waiting_.empty() && waiting_.begin()->first == next_group_; ++next_group_) {
            gpu_.run_group(waiting_.begin()->second);
            waiting_.erase(waiting_.begin());
        }
    }

    void instructionExecuted(const WorkItem* item, const llvm::Instruction* instruction,
                             const oclgrind::TypedValue&) override {
        if (instruction->isTerminator())
            running->tracer_of(item).end_block(code_->at(instruction));
        else if (instruction->getOpcode() == llvm::Instruction::Call && callee_of(*instruction))
            running->tracer_of(item).call(code_->at(instruction));
    }

    void memoryLoad(const Memory* memory, const WorkItem* item, size_t address, size_t size) override {
        access(*memory, item, Action::load, address, size);
    }

    void memoryStore(const Memory* memory, const WorkItem* item, size_t address, size_t size,
                     const uint8_t*) override {
        access(*memory, item, Action::store, address, size);
    }

    // Every atomic is reported as a load, and most as a store too.
    void memoryAtomicLoad(const Memory* memory, const WorkItem* item, oclgrind::AtomicOp, size_t address,
                          size_t size) override {
        access(*memory, item, Action::atomic, address, size);
    }

    void memoryLoad(const Memory* memory, const WorkGroup*, size_t address, size_t size) override {
        copy(*memory, Action::load, address, size);
    }

    void memoryStore(const Memory* memory, const WorkGroup*, size_t address, size_t size,
                     const uint8_t*) override {
        copy(*memory, Action::store, address, size);
    }

private:
    void access(const Memory& memory, const WorkItem* item, Action global, size_t address, size_t size) {
        if (const std::optional<Action> action = action_on(memory, global, address, size))
            running->tracer_of(item).access(code_->at(item->getCurrentInstruction()), *action, address, size);
    }

    static void copy(const Memory& memory, Action global, size_t address, size_t size) {
        // An access that does not happen still takes its turn, with no bytes.
        const std::optional<Action> action = action_on(memory, global, address, size);
        running->tracer.copy_element(action.value_or(global), address, action ? size : 0);
    }

    const Layout layout_;
    Gpu gpu_;
    Feeder feeder_;
    std::optional<CodeMap> code_;
    Size3 group_count_;

    std::mutex mutex_;
    std::map<uint64_t, GroupWork> waiting_;
    uint64_t next_group_ = 0;
};

// One plugin for each OpenCL context. Never destroyed: a program may release a context while it exits.
struct Registry {
    std::mutex mutex;
    std::map<const oclgrind::Context*, RadeonPlugin> plugins;
};
Registry& registry = *new Registry;

} // namespace
} // namespace gpuc::sim

#pragma GCC visibility push(default)

extern "C" void initializePlugins(oclgrind::Context* context) {
    using gpuc::sim::registry;
    try {
        const char* name = getenv("GPUCOUNTER_SIM_CHIP");
        const gpucsim_chip* chip = name ? gpucsim_find_chip(name) : nullptr;
        if (!chip)
            throw std::runtime_error("GPUCOUNTER_SIM_CHIP must name a simulated chip, such as gfx900");
        const std::lock_guard guard(registry.mutex);
        context->registerPlugin(&registry.plugins.try_emplace(context, context, *chip).first->second);
    } catch (const std::exception& error) {
        fprintf(stderr, "gpucounter: the simulator will count nothing: %s\n", error.what());
    }
}

extern "C" void releasePlugins(oclgrind::Context* context) {
    using gpuc::sim::registry;
    const std::lock_guard guard(registry.mutex);
    const auto found = registry.plugins.find(context);
    if (found == registry.plugins.end())
        return;
    context->unregisterPlugin(&found->second);
    registry.plugins.erase(found);
}

#pragma GCC visibility pop
