#include "catalog/formula.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace gpuc {
namespace {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_word(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), rest_(text) {}

    Formula parse() {
        sum();
        if (!rest_.empty())
            expected("an operator or a comma");
        return std::move(formula_);
    }

private:
    [[noreturn]] void expected(std::string_view what) const {
        fail(EINVAL, "cannot read '{}': expected {} {}", text_, what,
             rest_.empty() ? "at its end" : fmt::format("before '{}'", rest_.substr(0, 20)));
    }

    bool accept(char c) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(c))
            return false;
        rest_.remove_prefix(1);
        return true;
    }

    void require(char c) {
        if (!accept(c))
            expected(fmt::format("'{}'", c));
    }

    std::string_view word() {
        rest_ = trim(rest_);
        const auto in_name = [](char c) { return is_word(c) || c == ':'; };
        const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
        rest_.remove_prefix(found.size());
        return found;
    }

    void emit(Op::Code code) { formula_.ops.push_back({.code = code}); }

    void sum() {
        for (product();;) {
            const bool plus = accept('+');
            if (!plus && !accept('-'))
                return;
            product();
            emit(plus ? Op::add : Op::subtract);
        }
    }

    void product() {
        for (factor();;) {
            const bool times = accept('*');
            if (!times && !accept('/'))
                return;
            factor();
            emit(times ? Op::multiply : Op::divide);
        }
    }

    void factor() {
        if (++nesting_ > max_formula_nesting)
            fail(EINVAL, "a formula may nest {} deep at most", max_formula_nesting);
        if (accept('-')) {
            factor();
            emit(Op::negate);
        } else if (accept('(')) {
            sum();
            require(')');
        } else if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) {
            number();
        } else {
            named();
        }
        --nesting_;
    }

    void number() {
        double value = 0;
        const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error != std::errc())
            expected("a number in range");
        rest_.remove_prefix(stop - rest_.data());
        formula_.ops.push_back({.value = value});
    }

    void named() {
        Reference reference = {.name = std::string(word())};
        if (reference.name.empty())
            expected("a name or a number");
        if (accept('('))
            return call(lowercase(reference.name));
        if (accept('[')) {
            const std::optional<uint32_t> instance = parse_number<uint32_t>(word());
            if (!instance)
                expected("an instance number");
            require(']');
            reference.reduce = Reduce::one;
            reference.instance = *instance;
        }
        formula_.ops.push_back(
            {.code = Op::input, .index = static_cast<uint32_t>(formula_.references.size())});
        formula_.references.push_back(std::move(reference));
    }

    void call(const std::string& function) {
        constexpr std::string_view reductions[] = {"sum", "min", "max", "avg"};
        const auto* found = std::ranges::find(reductions, function);
        if (found == std::end(reductions))
            fail(EINVAL, "cannot read '{}': the functions are {}", text_, join(reductions, ", "));
        const auto reduce = static_cast<Reduce>(found - reductions);

        const size_t first = formula_.ops.size();
        sum();
        if ((reduce == Reduce::min || reduce == Reduce::max) && accept(',')) {
            sum();
            emit(reduce == Reduce::min ? Op::min : Op::max);
        } else if (formula_.ops.size() == first + 1 && formula_.ops.back().code == Op::input &&
                   formula_.references.back().reduce == Reduce::sum) {
            formula_.references.back().reduce = reduce;
        } else {
            fail(EINVAL, "cannot read '{}': {}() over instances takes the name of one event", text_,
                 function);
        }
        require(')');
    }

    std::string_view text_, rest_;
    size_t nesting_ = 0;
    Formula formula_;
};

std::optional<int64_t> combine_degrees(Op::Code code, int64_t left, int64_t right) {
    if (code == Op::multiply)
        return left + right;
    if (code == Op::divide)
        return left - right;
    return left == right ? std::optional(left) : std::nullopt;
}

} // namespace

Formula parse_formula(std::string_view text) {
    if (text.size() > max_formula_bytes)
        fail(EINVAL, "a formula may have {} characters at most", max_formula_bytes);
    return Parser(text).parse();
}

bool is_identifier(std::string_view text) {
    return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word);
}

size_t stack_depth(std::span<const Op> ops) {
    size_t depth = 0, deepest = 0;
    for (const Op& op : ops) {
        if (op.code == Op::number || op.code == Op::input)
            deepest = std::max(deepest, ++depth);
        else if (op.code != Op::negate)
            --depth;
    }
    return deepest;
}

double run_formula(std::span<const Op> ops, const double* inputs) {
    double stack[max_formula_stack];
    double* below = stack;
    double top = 0; // kept out of the array, in a register
    for (const Op& op : ops) {
        switch (op.code) {
        case Op::number:
            *below++ = std::exchange(top, op.value);
            break;
        case Op::input:
            *below++ = std::exchange(top, inputs[op.index]);
            break;
        case Op::negate:
            top = -top;
            break;
        case Op::add:
            top = *--below + top;
            break;
        case Op::subtract:
            top = *--below - top;
            break;
        case Op::multiply:
            top = *--below * top;
            break;
        case Op::divide:
            if (top == 0)
                return std::numeric_limits<double>::quiet_NaN();
            top = *--below / top;
            break;
        case Op::min:
            top = std::min(*--below, top);
            break;
        case Op::max:
            top = std::max(*--below, top);
            break;
        }
    }
    return top;
}

std::optional<int64_t> degree(std::span<const Op> ops, const std::function<bool(uint32_t)>& chosen) {
    std::vector<int64_t> stack;
    for (const Op& op : ops) {
        if (op.code == Op::number || op.code == Op::input) {
            stack.push_back(op.code == Op::input && chosen(op.index));
        } else if (op.code != Op::negate) {
            const std::optional<int64_t> both = combine_degrees(op.code, stack.end()[-2], stack.back());
            if (!both)
                return std::nullopt;
            stack.pop_back();
            stack.back() = *both;
        }
    }
    return stack.back();
}

} // namespace gpuc
