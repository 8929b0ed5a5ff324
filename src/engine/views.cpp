#include "engine/views.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

namespace rankscope::engine {

std::string viewOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  // Not the device number, which differs between the clients of a network file system.
  return fmt::format("{}:{}.{}:{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                     std::filesystem::absolute(path).string());
}

}  // namespace rankscope::engine
