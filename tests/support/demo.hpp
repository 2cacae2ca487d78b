#pragma once

#include "tests/support/support.hpp"

namespace gpuc::test {

// The arguments, then "--" and a small run of the demo. A check that uses it needs $(DEMO).
inline std::vector<std::string> around_demo(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--", build_path("examples/demo"),
                                       source_path("docs/examples/demo/kernels.cl"), "128"});
    return arguments;
}

// What its seven kernels do in all. Five have 16,384 work-items and two a quarter of that; each writes 64 KiB
// and reads as much, but the strided copy fetches 16 times that.
inline constexpr int demo_items = 5 * 16384 + 2 * 4096;
inline constexpr int demo_fetched_kib = (6 + 16) * 64, demo_written_kib = 7 * 64;

} // namespace gpuc::test
