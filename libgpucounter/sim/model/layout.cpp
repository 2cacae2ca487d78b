#include "layout.hpp"

#include <algorithm>

namespace gpuc::sim {
namespace {

std::vector<Place> grid(uint32_t engines, uint32_t arrays, uint32_t units) {
    std::vector<Place> places;
    for (uint32_t engine = 0; engine < engines; ++engine)
        for (uint32_t array = 0; array < arrays; ++array)
            for (uint32_t unit = 0; unit < units; ++unit)
                places.push_back({engine, array, unit});
    return places;
}

// The units of `cus_each` CUs that were not harvested.
std::vector<Place> active_units(const gpucsim_chip& chip, uint32_t cus_each) {
    std::vector<Place> places =
        grid(chip.shader_engines, chip.arrays_per_engine, chip.cus_per_array / cus_each);
    std::erase_if(places, [&](const Place& place) {
        return (chip.cu_mask[place.engine][place.array] >> (place.unit * cus_each) & 1) == 0;
    });
    return places;
}

std::vector<Place> instances_of(const BlockMap& block, const gpucsim_chip& chip) {
    switch (block.spread) {
    case Spread::single:
        return grid(1, 1, 1);
    case Spread::l2_channel:
        return grid(1, 1, chip.l2_channels);
    case Spread::l2_arbiter:
        return grid(1, 1, chip.l2_arbiters);
    case Spread::named_engine:
        return grid(std::min<size_t>(chip.shader_engines, block.slots.size()), 1, 1);
    case Spread::engine:
        return grid(chip.shader_engines, 1, 1);
    case Spread::array:
        return grid(chip.shader_engines, chip.arrays_per_engine, 1);
    case Spread::array_quarter:
        return grid(chip.shader_engines, chip.arrays_per_engine, 4);
    case Spread::wgp:
        return active_units(chip, 2);
    case Spread::cu:
        return active_units(chip, 1);
    }
    return {};
}

} // namespace

Layout::Layout(const gpucsim_chip& chip)
    : chip(chip), generation(generation_of(chip)), controls(control_registers(generation)),
      cus(active_units(chip, 1)) {
    for (uint32_t i = 0; i < controls.size(); ++i)
        registers_[controls[i].offset] = {Register::control, i, 0};
    for (const BlockMap& map : block_maps(generation)) {
        const uint32_t counters_each = map.spread == Spread::named_engine ? 1 : map.slots.size();
        const Block block{map, instances_of(map, chip), counters_each, counter_count};
        counter_count += block.instances.size() * counters_each;
        add_registers(block, blocks.size());
        blocks.push_back(block);
    }
}

void Layout::add_registers(const Block& block, uint32_t owner) {
    for (uint32_t n = 0; n < block.slots.size(); ++n) {
        const Slot& slot = block.slots[n];
        registers_[slot.select] = {Register::select, owner, n};
        registers_[slot.lo] = {Register::lo, owner, n};
        if (slot.select1)
            registers_[slot.select1] = {Register::select1, owner, n};
        if (slot.hi)
            registers_[slot.hi] = {Register::hi, owner, n};
    }
}

const Block* Layout::find_block(std::string_view name) const {
    const auto found = std::ranges::find(blocks, name, &Block::name);
    return found == blocks.end() ? nullptr : &*found;
}

const Register* Layout::find_register(uint32_t offset) const {
    const auto found = registers_.find(offset);
    return found == registers_.end() ? nullptr : &found->second;
}

uint32_t Layout::instance_field(const Block& block, uint32_t unit) const {
    const bool is_cu = block.spread == Spread::cu;
    if (generation < gfx10_1 || (!is_cu && block.spread != Spread::wgp))
        return unit;
    const uint32_t wgp = is_cu ? unit / 2 : unit;
    const uint32_t half = is_cu ? unit % 2 : 0;
    // Navi 1x has three WGPs above the SPI and the rest below it, where bit 5 reaches them.
    if (generation == gfx10_1 && wgp >= 3)
        return 0x20 + ((wgp - 3) << 2) + half;
    return (wgp << 2) + half;
}

uint32_t Layout::instance_serving(const Block& block, uint32_t cu) const {
    switch (block.spread) {
    case Spread::cu:
        return cu;
    case Spread::wgp:
        return cu / 2;
    default:
        return cus[cu].engine;
    }
}

} // namespace gpuc::sim
