#pragma once

#include "device/cards.hpp"
#include "tools/doctor/finding.hpp"

#include <span>

namespace gpuc::doctor {

// Checks the OpenCL loader, that it loads layers, each runtime's timer, and that each of `cards` has a
// runtime. Returns whether programs can be recorded. OpenCL runs only in children, as a broken runtime may
// crash or hang.
bool check_opencl(std::span<const Card> cards, const Tell& tell);

} // namespace gpuc::doctor
