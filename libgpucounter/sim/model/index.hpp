#pragma once

#include "layout.hpp"

namespace gpuc::sim {

// GRBM_GFX_INDEX, decoded.
struct Index {
    static constexpr uint32_t broadcast = 0xE0000000;

    Index(uint32_t value, Generation generation)
        : instance(value & (generation == gfx12 ? 0x7F : 0xFF)),
          array(value >> 8 & (generation == gfx12 ? 0x3 : 0xFF)),
          engine(value >> 16 & (generation == gfx12 ? 0xF : 0xFF)), all_arrays(value >> 29 & 1),
          all_instances(value >> 30 & 1), all_engines(value >> 31) {}

    uint32_t instance, array, engine;
    bool all_arrays, all_instances, all_engines;

    bool is_broadcast() const { return all_arrays && all_instances && all_engines; }
};

// The fields of the index that a block listens to.
struct IndexFields {
    bool engine, array, instance;
};

inline IndexFields fields_of(Spread spread) {
    switch (spread) {
    case Spread::single:
    case Spread::named_engine:
        return {false, false, false};
    case Spread::l2_channel:
    case Spread::l2_arbiter:
        return {false, false, true};
    case Spread::engine:
        return {true, false, false};
    case Spread::array:
        return {true, true, false};
    default:
        return {true, true, true};
    }
}

} // namespace gpuc::sim
