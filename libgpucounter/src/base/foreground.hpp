#pragma once

#include "base/process.hpp"

namespace gpuc {

// Starts a program that stands in for this process, as under `time` or `perf`: signals that would end us go
// to it instead, from now on, so that we outlive it and can finish our work. Use wait_for() on the result.
pid_t spawn_in_foreground(const std::vector<std::string>& argv, const SpawnOptions& options = {});

} // namespace gpuc
