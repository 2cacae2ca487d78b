// Oclgrind runs work-items one after another. This puts their traces back into lock step.
#pragma once

#include "libgpucounter/sim/model/events.hpp"

#include <span>

namespace gpuc::sim {

enum class Action : uint8_t { compute, load, store, atomic, lds_load, lds_store };

// One entry of a work-item's trace.
struct Step {
    static constexpr uint32_t action_bits = 3;

    uint32_t order;  // the code's position, then the action
    uint32_t amount; // operations, or bytes accessed
    uint64_t address;

    static uint32_t order_of(uint32_t position, Action action) {
        return position << action_bits | static_cast<uint32_t>(action);
    }
    Action action() const { return static_cast<Action>(order & ((1 << action_bits) - 1)); }
};
using LaneTrace = std::vector<Step>;

// What one wavefront instruction asks of one cache line.
struct LineRequest {
    uint64_t address; // of the line
    uint32_t dwords;  // a bit for each that it touches
    uint32_t turn;    // wavefronts of a group take turns, an instruction each
    Action action;
};

struct GroupWork {
    ShaderWork shader;
    std::vector<LineRequest> requests;
};

uint32_t cu_line_bytes(Generation generation);

// An active lane's part in an instruction.
struct Access {
    uint32_t lane, bytes;
    uint64_t address;

    uint64_t first_dword() const { return address / 4; }
    uint64_t last_dword() const { return (address + bytes - 1) / 4; }
};

class Wavefront {
public:
    Wavefront(Generation generation, GroupWork& work) : line_bytes_(cu_line_bytes(generation)), work_(work) {}

    // Adds what the lanes did to the group's work. Returns the turn after their last.
    uint32_t run(std::span<const LaneTrace> lanes, uint32_t first_turn);

private:
    void execute(const Step& step, std::span<const Access> accesses);
    void access_global(Action action, std::span<const Access> accesses, uint32_t bytes);
    void access_lds(std::span<const Access> accesses, uint32_t bytes);
    void coalesce(Action action, std::span<const Access> accesses, std::vector<LineRequest>& requests) const;
    uint32_t lds_passes(std::span<const Access> accesses);

    const uint32_t line_bytes_;
    GroupWork& work_;
    uint32_t turn_ = 0;

    // Scratch space, kept from run to run.
    std::vector<size_t> done_;
    std::vector<Access> active_, piece_;
    std::vector<LineRequest> lines_;
    std::vector<uint64_t> dwords_;
};

} // namespace gpuc::sim
