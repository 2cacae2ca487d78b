#include "pci_function.hpp"

#include <linux/pci_regs.h>

namespace gpuc::rig {
namespace {

constexpr uint32_t first_bar = PCI_BASE_ADDRESS_0 / 4;

uint32_t byte_lanes(uint32_t offset, unsigned width) {
    return static_cast<uint32_t>(((uint64_t{1} << width * 8) - 1) << offset % 4 * 8);
}

} // namespace

void PciFunction::identify(const Identity& identity) {
    config_[PCI_VENDOR_ID / 4] = identity.vendor | uint32_t{identity.device} << 16;
    config_[PCI_SUBSYSTEM_VENDOR_ID / 4] = config_[PCI_VENDOR_ID / 4];
    config_[PCI_CLASS_REVISION / 4] = identity.class_code << 8;
    bar_bytes_ = identity.bar_bytes;
    for (uint32_t bar = 0; bar < bar_bytes_.size(); bar++)
        config_[first_bar + bar] &= writable_bits(first_bar + bar);
}

uint32_t PciFunction::writable_bits(uint32_t dword) const {
    if (dword == PCI_COMMAND / 4)
        return PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE;
    if (dword >= first_bar && dword < first_bar + bar_bytes_.size())
        return -bar_bytes_[dword - first_bar];
    return 0;
}

uint32_t PciFunction::read_config(uint32_t offset, unsigned width) const {
    if (offset / 4 >= config_.size())
        return 0;
    return (config_[offset / 4] & byte_lanes(offset, width)) >> offset % 4 * 8;
}

void PciFunction::write_config(uint32_t offset, unsigned width, uint32_t value) {
    const uint32_t mask = writable_bits(offset / 4) & byte_lanes(offset, width);
    if (mask)
        config_[offset / 4] = (config_[offset / 4] & ~mask) | (value << offset % 4 * 8 & mask);
}

PciFunction::Place PciFunction::decode(uint64_t address, unsigned width) {
    for (int bar = 0; bar < static_cast<int>(bar_bytes_.size()); bar++) {
        const uint64_t offset = address - config_[first_bar + bar];
        if (offset < bar_bytes_[bar] && width == 4 && offset % 4 == 0)
            return {bar, static_cast<uint32_t>(offset)};
    }
    stray_access(address);
    return {-1, 0};
}

uint32_t PciFunction::read_memory(uint64_t address, unsigned width) {
    const Place place = decode(address, width);
    return place.bar < 0 ? UINT32_MAX : read_bar(place.bar, place.offset);
}

void PciFunction::write_memory(uint64_t address, unsigned width, uint32_t value) {
    const Place place = decode(address, width);
    if (place.bar >= 0)
        write_bar(place.bar, place.offset, value);
}

} // namespace gpuc::rig
