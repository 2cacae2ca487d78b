#include "tools/report/usage.hpp"

#include "tools/report/describe.hpp"

#include <algorithm>

namespace gpuc::report {
namespace {

using recording::Command;
using recording::Device;
using recording::Direction;

// Each process defines the devices that it uses for itself.
bool same_card(const Device* a, const Device* b) {
    return a == b || (a && b && a->name == b->name && a->pci_address == b->pci_address);
}

bool crosses_bus(const recording::SiteInfo& site) {
    return site.direction == Direction::to_device || site.direction == Direction::to_host;
}

} // namespace

UsageMeter::UsageMeter(const recording::Recording& recording, size_t index)
    : recording_(recording), index_(index), by_site_(recording.sites().size()) {}

UsageMeter::DeviceMeter& UsageMeter::meter_of(const recording::SiteInfo& site) {
    DeviceMeter*& meter = by_site_[site.index];
    if (meter)
        return *meter;
    for (DeviceMeter& known : meters_)
        if (same_card(known.usage.device, site.device))
            return *(meter = &known);
    meter = &meters_.emplace_back();
    meter->usage.recording = index_;
    meter->usage.device = site.device;
    return *meter;
}

void UsageMeter::add(const Command& command, bool first_run) {
    DeviceMeter& meter = meter_of(*command.site);
    Usage& usage = meter.usage;
    const bool timed = command.time_source == recording::TimeSource::device;
    const uint64_t duration_ns = timed ? command.duration_ns : 0;
    ++usage.commands;
    usage.timed += timed;
    usage.counted |= command.layout != nullptr;
    if (is_dispatch(command.site->kind)) {
        ++usage.dispatches;
        usage.dispatch_ns += duration_ns;
    } else if (crosses_bus(*command.site)) {
        ++usage.transfers;
        usage.transfer_ns += duration_ns;
        usage.transfer_bytes += command.bytes == recording::unknown ? 0 : command.bytes;
    }
    if (!timed || command.start_ns == not_measured)
        return;

    // Some runtimes compile a kernel between its first enqueue and its start.
    if (first_run && usage.placed != 0)
        usage.startup_ns +=
            command.start_ns - std::min(command.start_ns, std::max(command.enqueue_ns, meter.last_end_ns));
    ++usage.placed;
    meter.first_start_ns = std::min(meter.first_start_ns, command.start_ns);
    meter.last_end_ns = std::max(meter.last_end_ns, command.start_ns + duration_ns);
    meter.activity.add(command.start_ns, command.start_ns + duration_ns);
}

uint64_t UsageMeter::build_ns_within(uint64_t from_ns, uint64_t to_ns) const {
    uint64_t total = 0;
    for (const auto& [id, program] : recording_.programs()) {
        const uint64_t start = recording_.since_start(program.start_ns);
        if (start > from_ns && start < to_ns && program.end_ns > program.start_ns)
            total += program.end_ns - program.start_ns;
    }
    return total;
}

void UsageMeter::finish(std::vector<Usage>& usage) {
    for (DeviceMeter& meter : meters_) {
        meter.usage.activity = meter.activity.finish();
        meter.usage.startup_ns =
            std::min(meter.usage.activity.long_gap_ns,
                     meter.usage.startup_ns + build_ns_within(meter.first_start_ns, meter.last_end_ns));
        usage.push_back(meter.usage);
    }
}

} // namespace gpuc::report
