// A CSV file, whatever its separator and whatever stands above its header.
#pragma once

#include "base/function_ref.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace gpuc::import {

inline constexpr size_t max_file_bytes = size_t{1} << 30;
inline constexpr size_t max_row_bytes = 1 << 20;
inline constexpr size_t max_columns = 16384;
// Not counting lines that start with #.
inline constexpr size_t max_lines_above_header = 100;

using Fields = std::vector<std::string_view>;

// A title without letter case, spaces, hyphens and underscores.
std::string title_key(std::string_view title);

class Table {
public:
    // The header is the first line whose titles `is_header` accepts; `wanted` describes it for the message if
    // there is none. The text must outlive the table.
    Table(std::string_view text, std::string file, FunctionRef<bool(const Fields&)> is_header,
          std::string_view wanted);

    const std::string& file() const { return file_; }
    char separator() const { return separator_; }
    const std::vector<std::string>& titles() const { return titles_; }

    // Skips empty rows and repeats of the header. A row may be shorter than the header, but no longer. An
    // Error from `visit` gets the file and line put in front.
    void for_each_row(FunctionRef<void(size_t line, const Fields&)> visit) const;

private:
    bool try_header(std::string_view line, FunctionRef<bool(const Fields&)> is_header);
    void fit(Fields& fields) const;

    std::string file_;
    std::string_view body_;
    size_t header_line_ = 0;
    char separator_ = ',';
    std::vector<std::string> titles_;
    size_t untitled_at_end_ = 0;
};

} // namespace gpuc::import
