// A card through libdrm_amdgpu.
#pragma once

#include "base/file.hpp"
#include "device/cards.hpp"
#include "device/device.hpp"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <sys/types.h>

namespace gpuc {

class Amdgpu {
public:
    explicit Amdgpu(const Card& card);
    Amdgpu(const Amdgpu&) = delete;
    Amdgpu& operator=(const Amdgpu&) = delete;
    ~Amdgpu();

    // The file that the power hold lives on. libdrm shares one with the rest of the process.
    int render_fd() const;

    // Throws for a chip that has no tables.
    gpuc_gpu gpu() const;
    Topology topology(const gpuc_gpu& gpu) const;

    // Until this object ends, keeps the graphics core powered and its clocks ungated, by fixing the power
    // level where the chip needs that. Throws if it cannot.
    void hold_power(const gpuc_chip& chip);
    std::string_view power_level() const { return context_ ? "peak" : "auto"; }

    std::optional<uint32_t> read_status() const;

private:
    std::string address_;
    pid_t owner_;
    amdgpu_device_handle device_ = nullptr;
    amdgpu_context_handle context_ = nullptr;
    drm_amdgpu_info_device info_{};
};

// Throws, with the cure, if the card's render node cannot be opened.
Fd open_render_node(const Card& card);

// A topology but for its clocks and memory.
Topology topology_of(const gpuc_gpu& gpu);

} // namespace gpuc
