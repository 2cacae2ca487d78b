#include "tools/report/order.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "tools/report/describe.hpp"

#include <algorithm>
#include <cmath>

namespace gpuc::report {
namespace {

bool ranks_above(double a, double b) {
    return a > b || (!std::isnan(a) && std::isnan(b));
}

} // namespace

Order::Order(const std::string& key, const Values& values) {
    const std::map<std::string, Key> keys = {
        {"", Key::unset},        {"total", Key::total},     {"count", Key::count}, {"median", Key::median},
        {"spread", Key::spread}, {"duration", Key::median}, {"name", Key::name},   {"order", Key::order}};
    if (const auto found = keys.find(lowercase(key)); found != keys.end()) {
        key_ = found->second;
        return;
    }
    const std::optional<size_t> column = values.find(key);
    if (!column || *column >= values.shown().size())
        fail(EINVAL,
             "cannot sort by {}. Give total, count, median, spread, name, order, or a counter that the "
             "report shows (-e chooses them).",
             key);
    key_ = Key::value;
    column_ = *column;
}

double Order::number_of(const Group& group) const {
    switch (key_) {
    case Key::count:
        return static_cast<double>(group.count);
    case Key::median:
        return group.timing.steady.median;
    case Key::spread:
        return group.timing.steady.spread_percent();
    case Key::value:
        return group.value(column_).value;
    default:
        return group.timing.total_ns;
    }
}

double Order::number_of(const recording::Command& command, std::span<const Measurement> values) const {
    return key_ == Key::value ? values[column_].value : as_number(command.duration_ns);
}

void Order::sort(std::vector<Group>& groups) const {
    if (key_ == Key::name)
        std::ranges::stable_sort(groups, {}, &Group::name);
    else if (key_ != Key::order)
        std::ranges::stable_sort(groups, ranks_above, [&](const Group& group) { return number_of(group); });
}

bool Order::overtakes(const recording::Command& command, std::span<const Measurement> values,
                      const Dispatch& earlier) const {
    if (key_ == Key::name)
        return command.site->name < earlier.command.site->name;
    return !keeps_dispatch_order() &&
           ranks_above(number_of(command, values), number_of(earlier.command, earlier.values));
}

void Order::sort(std::vector<Dispatch>& dispatches, size_t limit) const {
    std::ranges::stable_sort(
        dispatches, [&](const Dispatch& a, const Dispatch& b) { return overtakes(a.command, a.values, b); });
    dispatches.resize(std::min(limit, dispatches.size()));
}

} // namespace gpuc::report
