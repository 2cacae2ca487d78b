#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpuc {

// Owns a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(other.release()) {}
    Fd& operator=(Fd&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Fd();

    int get() const { return fd_; }
    int release() { return std::exchange(fd_, -1); }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

// open(2) with O_CLOEXEC and mode 0666; throws.
Fd open_file(const std::string& path, int flags);

// Reads to the end. Throws, also for more than `limit` bytes; `name` is for the message.
std::string read_all(int fd, std::string_view name, size_t limit = size_t{1} << 30);
std::string read_file(const std::string& path, size_t limit = size_t{1} << 30);

// A sysfs or procfs value without surrounding white space, or nothing if it cannot be read.
std::optional<std::string> read_attribute(const std::string& path);

void write_all(int fd, std::string_view bytes, std::string_view name);
void write_file(const std::string& path, std::string_view bytes);

// A private folder under $TMPDIR, removed with its contents.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    const std::string& path() const { return path_; }
    std::string operator/(std::string_view name) const { return (path_ + '/').append(name); }

private:
    std::string path_;
};

} // namespace gpuc
