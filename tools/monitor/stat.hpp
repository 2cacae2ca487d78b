#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuc::monitor {

struct StatRequest {
    std::string device, output, user;
    std::string format = "table";
    std::vector<std::string> events, command;
    std::optional<uint64_t> interval_ms, count;
};

// Returns the command's exit status, or 0 if there is none.
int run_stat(const StatRequest& request);

} // namespace gpuc::monitor
