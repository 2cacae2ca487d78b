#include "group_tracer.hpp"

#include <algorithm>

namespace gpuc::sim {

GroupTracer::GroupTracer(const Layout& layout)
    : wave_size_(layout.chip.wave_size), wavefront_(layout.generation, work_) {}

void GroupTracer::begin(uint32_t items) {
    items_ = items;
    lanes_.resize(std::min(wave_size_, items));
    wave_ = first_turn_ = end_turn_ = 0;
    work_.shader = {.groups = 1, .waves = (items + wave_size_ - 1) / wave_size_, .items = items};
    work_.requests.clear();
}

void GroupTracer::switch_to(uint32_t item) {
    if (item / wave_size_ != wave_)
        run_lanes();
    wave_ = item / wave_size_;
    lane_ = &lanes_[item % wave_size_];
    jumped_from_ = 0;
}

void GroupTracer::add_step(const CodePoint& point, Action action, uint32_t amount, uint64_t address) {
    if (point.loop_begin <= jumped_from_ && jumped_from_ < point.loop_end)
        lane_->push_back({Step::order_of(point.loop_end, Action::compute), 0, 0});
    jumped_from_ = 0;
    lane_->push_back({Step::order_of(point.position, action), amount, address});
}

void GroupTracer::end_block(const CodePoint& terminator) {
    add_step(terminator, Action::compute, terminator.operations, 0);
    jumped_from_ = terminator.position;
}

void GroupTracer::call(const CodePoint& point) {
    add_step(point, Action::compute, 0, 0);
}

void GroupTracer::access(const CodePoint& point, Action action, uint64_t address, uint32_t bytes) {
    // Oclgrind reads a pixel channel by channel, where the hardware needs one instruction.
    if (!lane_->empty()) {
        Step& last = lane_->back();
        if (last.order == Step::order_of(point.position, action) && last.address + last.amount == address) {
            last.amount += bytes;
            return;
        }
    }
    add_step(point, action, bytes, address);
}

void GroupTracer::copy_element(Action action, uint64_t address, uint32_t bytes) {
    copies_.push_back({Step::order_of(0, action), bytes, address});
}

void GroupTracer::run_lanes() {
    end_turn_ = std::max(end_turn_, wavefront_.run(lanes_, first_turn_));
    for (LaneTrace& lane : lanes_)
        lane.clear();
}

// Each element is a load and then a store.
void GroupTracer::run_copies() {
    for (uint32_t item = 0; item < items_; ++item) {
        switch_to(item);
        for (size_t i = 2 * item; i + 1 < copies_.size(); i += 2 * items_)
            for (const size_t half : {i, i + 1})
                lane_->push_back(copies_[half]);
    }
    run_lanes();
    copies_.clear();
}

void GroupTracer::barrier() {
    run_lanes();
    first_turn_ = end_turn_;
    if (!copies_.empty())
        run_copies();
    first_turn_ = end_turn_;
}

const GroupWork& GroupTracer::finish() {
    barrier();
    if (work_.shader.waves > 1)
        std::ranges::stable_sort(work_.requests, {}, &LineRequest::turn);
    return work_;
}

} // namespace gpuc::sim
