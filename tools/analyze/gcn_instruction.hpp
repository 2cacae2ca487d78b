// What one instruction of gfx6 to gfx12 does, by its name.
#pragma once

#include "tools/analyze/kernel.hpp"

namespace gpuc::analyze {

// A buffer instruction counts as global memory here: only its operands tell that it is scratch.
Unit gcn_unit(std::string_view mnemonic);

// The bytes that a fetch, write or atomic moves for one work-item.
uint32_t gcn_access_bytes(std::string_view mnemonic);

} // namespace gpuc::analyze
