// What the columns of each profiler's CSV mean.
#pragma once

#include "tools/import/table.hpp"

#include <array>
#include <optional>

namespace gpuc::import {

enum class Role {
    name,
    kind,
    order,
    device,
    queue,
    pid,
    tid,
    global,
    global_x,
    global_y,
    global_z,
    local,
    local_x,
    local_y,
    local_z,
    local_bytes,
    private_bytes,
    vgprs,
    sgprs,
    wave_size,
    bytes,
    start,
    end,
    duration_ns,
    duration_ms,
    time_source,
    flags,
    counter_name,
    counter_value,
    unused,
};

enum class Tool { gpucounter, rocprof, rocprofiler_compute, rocprofv3, codexl, stream_profiler };
std::string_view to_string(Tool tool);

class Columns {
public:
    static bool is_header(const Fields& titles);

    explicit Columns(const std::vector<std::string>& titles);

    Tool tool() const { return tool_; }
    std::optional<size_t> of(Role role) const { return by_role_[static_cast<size_t>(role)]; }
    // Those that have no role: counters and metrics.
    const std::vector<size_t>& values() const { return values_; }

private:
    Tool tool_;
    std::array<std::optional<size_t>, static_cast<size_t>(Role::unused)> by_role_;
    std::vector<size_t> values_;
};

} // namespace gpuc::import
