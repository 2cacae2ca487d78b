// Which value columns are raw counts, which feed our metrics, and which are another tool's results.
#pragma once

#include "tools/import/sheet.hpp"

namespace gpuc::import {

struct Arrangement {
    CountLayout layout;
    std::vector<const ValueColumn*> sources; // by cell of a row
    std::vector<std::string> notes;

    void fill(size_t row, std::vector<uint64_t>& cells) const;
};

// The sheet must outlive the result.
Arrangement arrange(const Sheet& sheet, const Topology& topology);

} // namespace gpuc::import
