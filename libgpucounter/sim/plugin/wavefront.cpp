#include "wavefront.hpp"

#include <algorithm>

namespace gpuc::sim {
namespace {

constexpr uint32_t lds_banks = 32;
constexpr uint32_t widest_access = 16; // bytes per lane, in one instruction

using Accesses = std::span<const Access>;

// Calls `each` for every run of accesses whose lanes the hardware serves together.
template <typename Each>
void for_each_lane_group(Accesses accesses, uint32_t lanes_together, Each each) {
    while (!accesses.empty()) {
        const uint32_t group = accesses.front().lane / lanes_together;
        size_t count = 1;
        while (count < accesses.size() && accesses[count].lane / lanes_together == group)
            ++count;
        each(accesses.first(count));
        accesses = accesses.subspan(count);
    }
}

} // namespace

uint32_t cu_line_bytes(Generation generation) {
    return generation >= gfx10_1 ? 128 : 64;
}

uint32_t Wavefront::run(std::span<const LaneTrace> lanes, uint32_t first_turn) {
    turn_ = first_turn;
    done_.assign(lanes.size(), 0);
    for (;;) {
        const Step* earliest = nullptr;
        for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
            if (done_[lane] == lanes[lane].size())
                continue;
            const Step& step = lanes[lane][done_[lane]];
            if (!earliest || step.order < earliest->order) {
                earliest = &step;
                active_.clear();
            }
            if (step.order == earliest->order)
                active_.push_back({lane, step.amount, step.address});
        }
        if (!earliest)
            return turn_;
        for (const Access& access : active_)
            ++done_[access.lane];
        execute(*earliest, active_);
    }
}

void Wavefront::execute(const Step& step, Accesses accesses) {
    const Action action = step.action();
    if (action == Action::compute) {
        work_.shader.wave_operations += step.amount;
        work_.shader.lane_operations += step.amount * accesses.size();
        return;
    }
    // Wide vectors and structure copies take several instructions.
    const uint32_t most = std::ranges::max(accesses, {}, &Access::bytes).bytes;
    for (uint32_t offset = 0; offset < most; offset += widest_access) {
        piece_.clear();
        for (const Access& access : accesses)
            if (offset < access.bytes)
                piece_.push_back(
                    {access.lane, std::min(access.bytes - offset, widest_access), access.address + offset});
        const uint32_t bytes = std::min(most - offset, widest_access);
        if (action == Action::lds_load || action == Action::lds_store)
            access_lds(piece_, bytes);
        else
            access_global(action, piece_, bytes);
    }
}

void Wavefront::coalesce(Action action, Accesses accesses, std::vector<LineRequest>& requests) const {
    const size_t first = requests.size();
    for (const Access& access : accesses) {
        for (uint64_t dword = access.first_dword(); dword <= access.last_dword(); ++dword) {
            const uint64_t line = dword * 4 & ~uint64_t{line_bytes_ - 1};
            size_t after = requests.size();
            while (after > first && requests[after - 1].address != line)
                --after;
            LineRequest& request = after > first ? requests[after - 1]
                                                 : requests.emplace_back(LineRequest{line, 0, turn_, action});
            request.dwords |= 1U << (dword - line / 4);
        }
    }
}

void Wavefront::access_global(Action action, Accesses accesses, uint32_t bytes) {
    ShaderWork& shader = work_.shader;
    ++(action == Action::load ? shader.loads : action == Action::store ? shader.stores : shader.atomics);
    // GCN takes 16 lanes at a time if each wants a dword or less, and otherwise 4.
    for_each_lane_group(accesses, bytes <= 4 ? 16 : 4, [&](Accesses group) {
        lines_.clear();
        coalesce(action, group, lines_);
        shader.lookups += lines_.size();
    });
    coalesce(action, accesses, work_.requests);
    ++turn_;
}

// A bank gives one dword per pass, to as many lanes as want that very dword.
uint32_t Wavefront::lds_passes(Accesses accesses) {
    dwords_.clear();
    for (const Access& access : accesses)
        for (uint64_t dword = access.first_dword(); dword <= access.last_dword(); ++dword)
            dwords_.push_back(dword);
    std::ranges::sort(dwords_);
    dwords_.erase(std::unique(dwords_.begin(), dwords_.end()), dwords_.end());
    std::array<uint32_t, lds_banks> wanted{};
    for (const uint64_t dword : dwords_)
        ++wanted[dword % lds_banks];
    return std::ranges::max(wanted);
}

void Wavefront::access_lds(Accesses accesses, uint32_t bytes) {
    ++work_.shader.lds_instructions;
    const uint32_t dwords_each = (bytes + 3) / 4;
    for_each_lane_group(accesses, lds_banks / dwords_each, [&](Accesses group) {
        const uint32_t passes = lds_passes(group);
        work_.shader.lds_passes += passes;
        work_.shader.lds_conflicts += passes - 1;
    });
}

} // namespace gpuc::sim
