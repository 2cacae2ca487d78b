// Arithmetic over names: + - * /, parentheses, numbers, min(a, b) and max(a, b). A name may be BLOCK:ID, and
// may be reduced over its instances by NAME[n], sum(NAME), min(NAME), max(NAME) or avg(NAME).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc {

inline constexpr size_t max_formula_bytes = 4096;
inline constexpr size_t max_formula_nesting = 32;
// These two count with the metrics and formulas that it names written out.
inline constexpr size_t max_formula_ops = 4096;
inline constexpr size_t max_formula_stack = 128;

enum class Reduce : uint8_t { sum, min, max, avg, one };

// A step of postfix code.
struct Op {
    enum Code : uint8_t { number, input, negate, add, subtract, multiply, divide, min, max };
    Code code = number;
    uint32_t index = 0; // of an input
    double value = 0;   // of a number
};

struct Reference {
    std::string name;
    Reduce reduce = Reduce::sum;
    uint32_t instance = 0; // for Reduce::one

    bool operator==(const Reference&) const = default;
};

struct Formula {
    std::vector<Op> ops;
    std::vector<Reference> references; // what Op::index counts
};

// Throws, naming the place.
Formula parse_formula(std::string_view text);

bool is_identifier(std::string_view text);

// The most values that running the code holds at once.
size_t stack_depth(std::span<const Op> ops);

// NaN for a zero divisor. The code's stack_depth() must be within max_formula_stack.
double run_formula(std::span<const Op> ops, const double* inputs);

// Scaling the chosen inputs by k scales the result by k to this power: 1 for a size, 0 for a ratio. Nothing
// if there is no such power.
std::optional<int64_t> degree(std::span<const Op> ops, const std::function<bool(uint32_t input)>& chosen);

} // namespace gpuc
