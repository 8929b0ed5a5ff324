// A file being written, whose every failure is reported.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace rankscope {

/// Throws `ResourceError` for the failed system call that set `errno`, with a remedy.
[[noreturn]] void throwWriteError(const std::string& path);

/// With its parents, unless it exists.
void createFolder(const std::string& path);

class OutputFile {
 public:
  /// Creates or empties `path`; its folder must exist.
  explicit OutputFile(std::string path);

  void write(std::string_view bytes);
  /// Must be called: a full disk may show only now.
  void close();

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void writeFile(const std::string& path, std::string_view bytes);

}  // namespace rankscope
