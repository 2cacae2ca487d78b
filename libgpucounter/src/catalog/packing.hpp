// Packs sets of events into the fewest passes. Sets that share a pass share the slots of common events.
#pragma once

#include <cstdint>
#include <vector>

namespace gpuc {

using EventSet = std::vector<uint32_t>; // sorted

struct Packing {
    // How much a pass has of each resource, such as a block's slots.
    std::vector<uint32_t> capacity;
    // By event: the resources that it takes one of. Two resources' events are disjoint, or one's contain
    // the other's.
    std::vector<std::vector<uint32_t>> needs;

    bool fits(const EventSet& events) const;

    // The events of each pass, such that each set, which must fit, is whole in one. The search is exact
    // unless it runs out of a fixed budget of a few milliseconds; it then gives the best so far.
    std::vector<EventSet> pack(std::vector<EventSet> sets) const;
};

} // namespace gpuc
