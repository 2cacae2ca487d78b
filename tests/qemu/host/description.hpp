#pragma once

#include "libgpucounter/sim/model.h"

#include <map>
#include <string>

namespace gpuc::rig {

// What amdgpu would learn of a card from its PCI id, its firmware tables and its fuses, by name. The
// stand-in asks for these when it binds, and a test may change any of them before that.
using Description = std::map<std::string, uint64_t>;

Description describe(const gpucsim_chip& chip);

} // namespace gpuc::rig
