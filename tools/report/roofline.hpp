// Kernels against the most that their card can compute and move.
#pragma once

#include "tools/report/model.hpp"

namespace gpuc::report {

// An operation is one lane's slot in a vector ALU instruction, whether or not the lane was active.
struct Roofline {
    struct Point {
        const Group* kernel;
        double operations_per_byte, operations_per_second;
    };

    const recording::Device* device = nullptr;
    double peak_operations_per_second = 0, peak_bytes_per_second = 0;
    std::vector<Point> points = {};
};

// One per model of card whose peaks are known, with those of `kernels` that have the counters and a GPU time.
std::vector<Roofline> rooflines(const Report& report, const std::vector<const Group*>& kernels);

} // namespace gpuc::report
