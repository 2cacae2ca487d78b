#include "tools/monitor/shader_witness.hpp"

#include "tools/monitor/monitor.hpp"

#include <algorithm>

namespace gpuc::monitor {
namespace {

constexpr const char* gpu_busy = "GRBM_GUI_ACTIVE";
constexpr const char* waves_launched = "SPI_CSN_WAVE";

} // namespace

Profile with_witnesses(const std::shared_ptr<Device>& device, const Names& names) {
    Profile profile(device, names);
    if (!device->gpu())
        return profile;
    Names all = names;
    for (const std::string& witness : known_names(*device, {gpu_busy, waves_launched, "SQ_WAVES"})) {
        all.push_back(witness);
        Profile wider(device, all);
        if (wider.passes() == profile.passes())
            profile = std::move(wider);
        else
            all.pop_back();
    }
    return profile;
}

ShaderWitness::ShaderWitness(const Profile& profile) : guard_(profile) {
    // On a card, the launch count may be as blind as the shader's. The simulator has nothing else.
    bool conclusive = profile.device().info().backend == Backend::simulated;
    for (const CountColumn& column : profile.layout().columns) {
        if (!column.missing.empty() || (column.event != gpu_busy && column.event != waves_launched))
            continue;
        conclusive = conclusive || column.event == gpu_busy;
        for (uint32_t instance = 0; instance < column.instances; ++instance)
            signs_of_work_.push_back(column.offset + instance);
    }
    if (!conclusive)
        signs_of_work_.clear();
}

bool ShaderWitness::withhold_doubtful_zeros(std::span<uint64_t> counts) {
    const bool idle = !signs_of_work_.empty() &&
                      std::ranges::all_of(signs_of_work_, [&](uint32_t cell) { return counts[cell] == 0; });
    return !idle && guard_.apply(counts);
}

} // namespace gpuc::monitor
