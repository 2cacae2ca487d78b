// Which events to count in which pass.
#pragma once

#include "catalog/catalog.hpp"
#include "catalog/counts.hpp"
#include "catalog/names.hpp"

namespace gpuc {

// What a device offers of one block.
struct BlockCapacity {
    std::string name;
    uint32_t slots = 0;     // events that it counts at once
    uint32_t instances = 1; // active ones
    uint32_t max_event = UINT32_MAX;
    // An event that is counted anyway and takes no slot, such as the clock sentinel.
    uint32_t free_event = UINT32_MAX;
    // Events above this fit only half of the slots.
    uint32_t max_plain_event = UINT32_MAX;
};

struct PlannedEvent {
    std::string block;
    uint32_t id = 0;
};

struct Plan {
    // Columns are in pass order, so that each pass fills one stretch of a row.
    CountLayout layout;
    std::vector<PlannedEvent> events; // one per column
    uint32_t passes = 0;              // 0 for `none`
};

// The fewest passes in which each metric that fits in one has its inputs together. Throws for a name that
// is unknown or needs a block that is not offered. Where only `status_block_name` is, `all` and `overview`
// mean the sampled metrics.
Plan make_plan(const Catalog& catalog, const Names& names, std::span<const BlockCapacity> blocks);

// The part of a catalog that these blocks can count.
struct Offer {
    std::vector<const Metric*> metrics;
    std::vector<const Group*> groups;
    std::vector<const Event*> events;
};
Offer offer_of(const Catalog& catalog, std::span<const BlockCapacity> blocks);

} // namespace gpuc
