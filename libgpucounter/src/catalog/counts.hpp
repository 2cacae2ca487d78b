// Raw counts, as devices give them, recordings keep them and formulas read them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuc {

// Stands in a row of counts where there is no measurement. No counter reaches it.
inline constexpr uint64_t not_measured = UINT64_MAX;

// One event in one pass. An event that several passes need, such as the clock, has a column in each.
struct CountColumn {
    std::string event; // as the catalog spells it
    uint32_t pass = 0;
    uint32_t offset = 0;    // of its first instance in a row
    uint32_t instances = 1; // active ones, in the device's order
    // False where one value stands for the sum over instances, as in imports: no maximum can be taken.
    bool per_instance = true;
    // Why no row has a value here, such as a block that failed calibration; otherwise empty.
    std::string missing;
    // In imports: the cell holds the bits of a double that another tool derived, and `event` is its name.
    bool derived = false;
    // On the simulator: in an arbitrary unit, so that only a ratio of two such columns means anything.
    bool relative = false;

    bool operator==(const CountColumn&) const = default;
};

// Describes rows of `width()` 64-bit counts, one row per dispatch or region.
struct CountLayout {
    std::vector<CountColumn> columns;
    // What the user asked for, groups expanded: events, metrics and NAME=FORMULA definitions.
    std::vector<std::string> requested;

    uint32_t width() const { return columns.empty() ? 0 : columns.back().offset + columns.back().instances; }
    bool operator==(const CountLayout&) const = default;
};

} // namespace gpuc
