#pragma once

#include "tools/report/model.hpp"

#include <functional>

namespace gpuc::report {

// More than this are for `export`, which streams them.
inline constexpr size_t most_listed_dispatches = 100'000;

struct SummaryOptions {
    bool by_size = false;
    std::string sort = {};
    size_t dispatches = 0; // how many to list
    size_t histograms = 0; // how many kernels get one
    // Sees each selected command, range and API call, for formats that need more than the summary.
    std::function<void(size_t recording, const recording::Command&)> observer = {};
};

// Reads the recordings once. Findings are added by add_findings().
Report summarize(Input& input, const SummaryOptions& options = {});

} // namespace gpuc::report
