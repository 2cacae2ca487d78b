#pragma once

#include <string_view>

namespace gpuc {

// Windows editors and spreadsheets start UTF-8 files with one.
inline std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

} // namespace gpuc
