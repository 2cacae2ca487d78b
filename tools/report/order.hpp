// The order of a report's rows.
#pragma once

#include "tools/report/model.hpp"

namespace gpuc::report {

// Names ascend; numbers descend, with those not measured last. Ties keep the order of the recording.
class Order {
public:
    // `key` is as after --sort; without one, groups go by total time and dispatches stay in order.
    Order(const std::string& key, const Values& values);

    void sort(std::vector<Group>& groups) const;
    // Also drops all but the first `limit`.
    void sort(std::vector<Dispatch>& dispatches, size_t limit) const;
    bool keeps_dispatch_order() const { return key_ == Key::unset || key_ == Key::order; }
    // Whether a dispatch that comes later in the recording belongs before `earlier`.
    bool overtakes(const recording::Command& command, std::span<const Measurement> values,
                   const Dispatch& earlier) const;

private:
    enum class Key { unset, total, count, median, spread, name, order, value };

    double number_of(const Group& group) const;
    double number_of(const recording::Command& command, std::span<const Measurement> values) const;

    Key key_ = Key::unset;
    size_t column_ = 0;
};

} // namespace gpuc::report
