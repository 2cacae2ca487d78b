#include "device/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace gpuc {

std::string system_path(std::string_view path) {
    const char* root = secure_getenv("GPUCOUNTER_SYSROOT");
    return std::string(root ? root : "").append(path);
}

std::vector<std::string> list_folder(const std::string& path, bool* readable) {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path, error), end; entry != end; entry.increment(error))
        names.push_back(entry->path().filename());
    if (readable)
        *readable = !error;
    std::ranges::sort(names);
    return names;
}

std::string link_target(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::read_symlink(path, ignored);
}

bool exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

std::string pci_folder(std::string_view address) {
    return system_path("/sys/bus/pci/devices/").append(address);
}

} // namespace gpuc
