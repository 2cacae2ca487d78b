// Where the machine's own files are.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuc {

// An absolute path, under $GPUCOUNTER_SYSROOT if that is set: for a copy of /sys, /proc and /dev, or a host's
// mounted in a container. A program with raised privileges ignores the variable.
std::string system_path(std::string_view path);

// The names in a folder, sorted; none if it cannot be read, which `readable` then tells.
std::vector<std::string> list_folder(const std::string& path, bool* readable = nullptr);

// What a symbolic link says, or empty.
std::string link_target(const std::string& path);

bool exists(const std::string& path);

// A PCI function's folder in sysfs.
std::string pci_folder(std::string_view address);

} // namespace gpuc
