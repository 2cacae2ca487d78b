#include "device/lender.hpp"

#include "device/lending.hpp"
#include "device/module_device.hpp"

namespace gpuc {

struct DeviceLender::Server {
    std::vector<std::shared_ptr<Device>> devices;
    std::optional<LeaseServer> leases;
};

DeviceLender::DeviceLender(std::vector<std::shared_ptr<Device>> devices)
    : server_(std::make_unique<Server>()) {
    server_->devices = std::move(devices);
    std::vector<LeaseServer::Offer> offers;
    for (const auto& device : server_->devices)
        if (const ModulePort* port = module_port_of(*device))
            offers.push_back({device->info().id, port->files().node.get(), port->files().page.get()});
    if (!offers.empty())
        server_->leases.emplace(std::move(offers));
}

DeviceLender::~DeviceLender() = default;

std::vector<std::string> DeviceLender::environment() const {
    std::vector<std::string> entries;
    if (server_->leases)
        entries.push_back(server_->leases->setting());
    for (const auto& device : server_->devices)
        for (std::string& entry : device->environment())
            entries.push_back(std::move(entry));
    return entries;
}

} // namespace gpuc
