#pragma once

#include "base/file.hpp"
#include "pci_function.hpp"

namespace gpuc::rig {

// Answers one message of QEMU's x-pci-proxy-dev on `socket`. False once QEMU has closed its end.
bool serve_proxy_message(int socket, PciFunction& function);

} // namespace gpuc::rig
