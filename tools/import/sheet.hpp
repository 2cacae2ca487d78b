// Another profiler's CSV, read into memory.
#pragma once

#include "recording/model.hpp"
#include "tools/import/columns.hpp"

#include <compare>

namespace gpuc::import {

// Rows times value columns.
inline constexpr size_t max_cells = size_t{1} << 27;
inline constexpr size_t max_threads = 16384;

// What many rows have in common.
struct Shape {
    recording::Kind kind = recording::Kind::kernel;
    std::string name, device, queue;
    uint32_t pid = 0, tid = 0;
    uint8_t dimensions = 0;
    recording::Size3 global = {}, local = {};
    uint64_t wave_size = 0;
    uint64_t local_bytes = recording::unknown, private_bytes = recording::unknown;
    uint64_t vgprs = recording::unknown, sgprs = recording::unknown;

    auto operator<=>(const Shape&) const = default;
};

struct Row {
    uint32_t shape = 0;
    uint32_t flags = 0; // recording::flag
    uint64_t bytes = recording::unknown;
    uint64_t start_ns = not_measured, duration_ns = not_measured;
};

struct ValueColumn {
    std::string title;
    // Every number in it is whole. Otherwise the cells hold the bits of doubles.
    bool whole = true;
    std::vector<uint64_t> cells = {}; // by row; not_measured where there is none, as past the end

    uint64_t at(size_t row) const { return row < cells.size() ? cells[row] : not_measured; }
};

struct Sheet {
    Tool tool = Tool::gpucounter;
    std::string chip_hint; // the device name that CodeXL appends to kernels
    std::vector<Shape> shapes;
    std::vector<Row> rows;
    std::vector<ValueColumn> values;
    std::vector<std::string> notes; // what the user should know
};

// `decimal_mark` is '.', ',' or 0 to tell from the file. Throws, naming the line.
Sheet read_sheet(std::string_view text, const std::string& file, char decimal_mark = 0);

} // namespace gpuc::import
