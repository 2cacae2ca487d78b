#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace gpuc::formats {

// As many rows as a table may show.
template <typename Row>
std::span<const Row> first(const std::vector<Row>& rows, size_t limit) {
    return {rows.data(), std::min(limit, rows.size())};
}

} // namespace gpuc::formats
