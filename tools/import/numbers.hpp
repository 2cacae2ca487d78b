// Numbers as profilers and spreadsheets write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5, 1.2345E+03.
#pragma once

#include "base/function_ref.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuc::import {

struct Number {
    double value = 0;
    std::optional<uint64_t> whole = {}; // exact, if it is a whole number from 0
    bool rounded = false;               // its exponent stands for digits that are gone, as in 1.41E+15
};

// Empty, or a word for "no value" such as NA.
bool is_blank(std::string_view cell);

// Reads the cells of one file, which has one decimal mark. 1.234 alone could be either of two numbers, so it
// is read as the file's other cells show.
class Numbers {
public:
    // Calls `read_file` until the mark is settled: twice at most. `given_mark` is '.', ',' or 0 to find out.
    // Throws if some cell stays ambiguous.
    static void settle(std::string_view file, char separator, char given_mark,
                       FunctionRef<void(Numbers&)> read_file);

    void set_line(size_t line) { line_ = line; }

    // Nothing if the cell is no number. Throws if it is one only with the other decimal mark.
    std::optional<Number> read(std::string_view cell, bool must_be_whole = false);

    // Nothing if the cell is blank. Throws, naming the column, if it is no exact whole number.
    std::optional<uint64_t> whole(std::string_view cell, std::string_view title);

private:
    struct Witness {
        size_t line = 0;
        std::string cell;
    };
    struct OtherMark {};

    Numbers(char separator, char mark, bool given) : separator_(separator), mark_(mark), given_(given) {}

    char separator_, mark_;
    bool given_;
    size_t line_ = 0;
    std::optional<Witness> proof_, doubt_;
};

} // namespace gpuc::import
