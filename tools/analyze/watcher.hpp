#pragma once

#include "base/file.hpp"

#include <set>
#include <string>

namespace gpuc::analyze {

// Tells when files are saved. It watches their folders, since many editors save by renaming a new file.
class Watcher {
public:
    Watcher();

    // The file need not exist yet. One in a folder that cannot be watched is left out.
    void add(const std::string& path);

    // Returns once a file has been saved since the last call.
    void wait();

private:
    bool read_events();

    Fd inotify_;
    std::set<std::pair<int, std::string>> files_; // the folder's watch, and the name in it
};

} // namespace gpuc::analyze
