// One row of the file, by role.
#pragma once

#include "tools/import/numbers.hpp"
#include "tools/import/sheet.hpp"

namespace gpuc::import {

class Cells {
public:
    Cells(const Table& table, const Columns& columns, Numbers& numbers, const Fields& fields)
        : table_(table), columns_(columns), numbers_(numbers), fields_(fields) {}

    // Empty if the file has no such column.
    std::string_view text(Role role) const;
    std::optional<uint64_t> whole(Role role) const;

    Shape shape() const;
    // All but its `shape`. Sets `times_lost` if a spreadsheet has rounded the timestamps.
    Row row(bool& times_lost) const;
    // Of CodeXL's "saxpy__k1_Hawaii", the last part.
    std::string_view chip_hint() const;

private:
    struct Size {
        uint8_t dimensions = 0;
        recording::Size3 extent = {};
    };

    std::string_view title(Role role) const { return table_.titles()[*columns_.of(role)]; }
    uint32_t id(Role role) const;
    std::string name() const;
    recording::Kind kind() const;
    Size size(Role whole_size, Role x) const;
    std::optional<uint64_t> time(Role role, bool& lost) const;
    std::optional<uint64_t> duration(bool& lost) const;
    uint32_t flags() const;

    const Table& table_;
    const Columns& columns_;
    Numbers& numbers_;
    const Fields& fields_;
};

} // namespace gpuc::import
