#include "input/events/trace_text.hpp"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "input/archives.hpp"
#include "input/input_file.hpp"
#include "input/limits.hpp"

namespace rankscope::input::events {
namespace {

constexpr std::size_t kReadSize = std::size_t{1} << 16;

gzFile openUnpacking(const std::string& path) {
  const InputFile readable(path);
  gzFile file = gzopen(localFile(path).c_str(), "rbe");
  if (file == nullptr) throw std::bad_alloc();
  return file;
}

}  // namespace

// Of the window, only the pages that the longest event reaches are ever touched.
TraceText::TraceText(const std::string& path, bool force)
    : path_(path),
      force_(force),
      file_(openUnpacking(path), gzclose),
      window_(std::make_unique_for_overwrite<char[]>(kStride + kMaxEventSize + kReadSize + 1)),
      end_(window_.get()) {
  readOn(end_);
}

char* TraceText::begin() {
  return end_ - withoutByteOrderMark({window_.get(), end_}).size();
}

char TraceText::readOn(const char* place) {
  if (place != end_) return *place;
  if (std::cmp_greater(end_ - window_.get(), kStride + kMaxEventSize)) {
    throwDamaged(path_,
                 tr("an event is longer than {} MiB", "有事件超过 {} MiB", kMaxEventSize >> 20));
  }
  const int count = gzread(file_.get(), end_, kReadSize);
  int status = Z_OK;
  const char* reason = gzerror(file_.get(), &status);
  if (status != Z_OK) throwDamaged(path_, tr("cannot be read: {}", "无法读取：{}", reason));
  size_ += static_cast<std::size_t>(count);
  if (!force_ && size_ > maxFileSize(FileKind::Json)) {
    throw LimitError(tr("it unpacks to more than the size limit of {} GiB",
                        "解压后超过 {} GiB 的上限", maxFileSize(FileKind::Json) >> 30),
                     tr("give --force to read it anyway", "如需读取，请加上 --force"), path_);
  }
  end_ += count;
  *end_ = '\0';
  return *place;
}

char* TraceText::moveToFront(const char* place) {
  end_ = std::copy<const char*>(place, end_, window_.get());
  *end_ = '\0';
  return window_.get();
}

}  // namespace rankscope::input::events
