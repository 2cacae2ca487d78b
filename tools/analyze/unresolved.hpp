#pragma once

#include <string>
#include <vector>

namespace gpuc::analyze {

// Throws for functions that have no body. Counting a call to one as a single instruction would mislead.
[[noreturn]] void fail_unresolved(std::string_view caller, const std::vector<std::string>& symbols);

} // namespace gpuc::analyze
