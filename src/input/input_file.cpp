#include "input/input_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "input/archives.hpp"
#include "rankscope/error.hpp"
#include "support/resources.hpp"

namespace rankscope::input {

void throwDamaged(const std::string& path, Text cause) {
  throw Error(std::move(cause),
              tr("copy the file again, or parse the dump anew", "请重新拷贝该文件，或重新解析数据"),
              path);
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(localFile(path_).c_str(), "rbe"), std::fclose) {
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail();
  size_ = static_cast<std::size_t>(status.st_size);
  if (size_ == 0) throwDamaged(path_, tr("the file is empty", "文件为空"));
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);
}

std::size_t InputFile::read(std::span<char> buffer) {
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail();
  return count;
}

std::size_t InputFile::readAt(std::size_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < buffer.size(); done += count) {
    count =
        pread(descriptor(), &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    if (count < 0) fail();
  }
  return done;
}

void InputFile::fail() const {
  throwIfExhausted(errno);
  const std::string reason = std::generic_category().message(errno);
  throw Error(tr("cannot be read: {}", "无法读取：{}", reason),
              tr("check the file and its permissions", "请检查该文件及其权限"), path_);
}

}  // namespace rankscope::input
