#include "device/radeon.hpp"

#include "base/text.hpp"
#include "device/amdgpu.hpp"
#include "kmod/hw/io.h"

#include <radeon_drm.h>
#include <xf86drm.h>

#include <algorithm>

namespace gpuc {
namespace {

struct Model {
    uint16_t device_id;
    char family[10];
};

constexpr Model models[] = {
#define CHIPSET(id, name, family) {id, #family},
#include <r600_pci_ids.h>
#undef CHIPSET
};

struct Family {
    std::string_view name, generation, processor;
};

// Those before GCN, with LLVM's name for each.
constexpr Family families[] = {
    {"r600", "r600", "r600"},
    {"rv610", "r600", "rs880"},
    {"rv620", "r600", "rs880"},
    {"rs780", "r600", "rs880"},
    {"rs880", "r600", "rs880"},
    {"rv630", "r600", "rv630"},
    {"rv635", "r600", "rv630"},
    {"rv670", "r600", "rv670"},
    {"rv710", "r700", "rv710"},
    {"rv730", "r700", "rv730"},
    {"rv740", "r700", "rv770"},
    {"rv770", "r700", "rv770"},
    {"cedar", "evergreen", "cedar"},
    {"palm", "evergreen", "cedar"},
    {"redwood", "evergreen", "redwood"},
    {"juniper", "evergreen", "juniper"},
    {"cypress", "evergreen", "cypress"},
    {"hemlock", "evergreen", "cypress"},
    {"sumo", "evergreen", "sumo"},
    {"sumo2", "evergreen", "sumo"},
    {"barts", "evergreen", "barts"},
    {"turks", "evergreen", "turks"},
    {"caicos", "evergreen", "caicos"},
    {"cayman", "cayman", "cayman"},
    {"aruba", "cayman", "cayman"},
};

} // namespace

Topology identify_radeon(const Card& card) {
    const Model* model = std::ranges::find(models, card.device_id, &Model::device_id);
    const std::string name = model == std::end(models) ? "" : lowercase(model->family);
    if (const gpuc_chip* chip = gpuc_chip_by_name(name.c_str()))
        return {.generation = chip->generation->name, .chip = chip->name, .wave_size = 64};
    const Family* family = std::ranges::find(families, name, &Family::name);
    if (family == std::end(families))
        fail(ENODEV, "{}: cards from before the HD 2000 series cannot be measured", card.address);
    return {.generation = std::string(family->generation), .chip = std::string(family->processor)};
}

Radeon::Radeon(const Card& card) : topology_(identify_radeon(card)), node_(open_render_node(card)) {}

Topology Radeon::topology() const {
    Topology topology = topology_;
    topology.shader_engines = query(RADEON_INFO_MAX_SE).value_or(0);
    topology.compute_units = query(RADEON_INFO_ACTIVE_CU_COUNT).value_or(0);
    topology.shader_mhz = query(RADEON_INFO_MAX_SCLK).value_or(0) / 1000;
    return topology;
}

std::optional<uint32_t> Radeon::read_status() const {
    return query(RADEON_INFO_READ_REG, GPUC_GRBM_STATUS);
}

std::optional<uint32_t> Radeon::query(uint32_t request, uint32_t argument) const {
    drm_radeon_info info{.request = request, .pad = 0, .value = reinterpret_cast<uintptr_t>(&argument)};
    if (drmCommandWriteRead(node_.get(), DRM_RADEON_INFO, &info, sizeof info) != 0)
        return std::nullopt;
    return argument;
}

} // namespace gpuc
