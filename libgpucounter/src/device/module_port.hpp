// The kernel module's char device.
#pragma once

#include "base/file.hpp"
#include "device/port.hpp"

#include <optional>

namespace gpuc {

// What the module says of a card to anyone; nothing if it has no device for it.
struct ModuleState {
    gpuc_reason reason;
    std::string detail;
};
std::optional<ModuleState> module_state(std::string_view address);

// Throws, with the cure, if there is no module or no permission.
Fd open_module_node(std::string_view address);

// The card behind an open node. Throws if the module refused it.
gpuc_gpu query_gpu(int node, std::string_view address);

// The page that the users of a lease share.
struct LeasePage {
    SharedState state;
    // For borrowers, who need no access to the card's other nodes.
    char name[128];
    char power_level[16];
    uint32_t shader_mhz, memory_mhz, memory_bus_bits;
    uint64_t peak_bytes_per_second;
};

// The two descriptors that make up a lease, as a launcher lends them.
struct LeaseFiles {
    Fd node, page;
};

class ModulePort : public Port {
public:
    explicit ModulePort(LeaseFiles files);
    ModulePort(const ModulePort&) = delete;
    ModulePort& operator=(const ModulePort&) = delete;
    ~ModulePort() override;

    // A page of zeros for a new lease.
    static Fd new_page();

    const LeaseFiles& files() const { return files_; }
    LeasePage& page() { return *page_; }

    gpuc_reason lease(int render_fd, Purpose purpose);
    gpuc_reason mark_self_tested();

    SharedState& shared() override { return page_->state; }
    gpuc_reason configure(std::span<const gpuc_counter> counters) override;
    gpuc_reason start(bool force) override;
    gpuc_reason read(std::span<uint64_t> values, gpuc_sample& sample) override;
    gpuc_reason stop() override;
    gpuc_reason probe(gpuc_probe& result) override;
    Log take_log() override;

private:
    LeaseFiles files_;
    LeasePage* page_;
};

} // namespace gpuc
