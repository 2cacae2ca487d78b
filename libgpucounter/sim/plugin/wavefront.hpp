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

// Adds what a wavefront's lanes did to `work`. Returns the turn after its last.
uint32_t run_wavefront(Generation generation, std::span<const LaneTrace> lanes, uint32_t first_turn,
                       GroupWork& work);

} // namespace gpuc::sim
