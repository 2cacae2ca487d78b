#include "base/file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace gpuc {

Fd::~Fd() {
    if (fd_ >= 0)
        close(fd_);
}

Fd open_file(const std::string& path, int flags) {
    Fd fd(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!fd)
        fail_errno("cannot {} {}", (flags & O_ACCMODE) == O_RDONLY ? "read" : "write", path);
    return fd;
}

std::string read_all(int fd, std::string_view name, size_t limit) {
    std::string bytes;
    char block[16384];
    while (const ssize_t got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) {
        if (got < 0)
            fail_errno("cannot read {}", name);
        bytes.append(block, got);
        if (bytes.size() > limit)
            fail(EFBIG, "{} is larger than the limit of {} bytes", name, limit);
    }
    return bytes;
}

std::string read_file(const std::string& path, size_t limit) {
    return read_all(open_file(path, O_RDONLY).get(), path, limit);
}

std::optional<std::string> read_attribute(const std::string& path) {
    try {
        return std::string(trim(read_file(path)));
    } catch (const Error&) {
        return std::nullopt;
    }
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
    while (!bytes.empty()) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
        if (written < 0)
            fail_errno("cannot write {}", name);
        bytes.remove_prefix(written);
    }
}

void write_file(const std::string& path, std::string_view bytes) {
    write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "gpucounter-XXXXXX") {
    if (!mkdtemp(path_.data()))
        fail_errno("cannot create {}", path_);
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace gpuc
