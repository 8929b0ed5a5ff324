#include "support/output_file.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "rankscope/error.hpp"
#include "support/resources.hpp"

namespace rankscope {

void throwWriteError(const std::string& path) {
  const int code = errno;
  throwIfExhausted(code);
  const bool isFull = code == ENOSPC || code == EDQUOT || code == EFBIG;
  throw ResourceError(tr("cannot write: {}", "无法写入：{}", std::generic_category().message(code)),
                      isFull
                          ? tr("free some space, or give -o a folder on another disk",
                               "请释放空间，或用 -o 指定其他磁盘上的目录")
                          : tr("give -o a folder that you can write to", "请用 -o 指定可写的目录"),
                      path);
}

void createFolder(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  errno = failure.value();
  if (failure) throwWriteError(path);
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe"), std::fclose) {
  if (!file_) throwWriteError(path_);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) {
    throwWriteError(path_);
  }
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) throwWriteError(path_);
}

void writeFile(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

}  // namespace rankscope
