#include "input/limits.hpp"

namespace rankscope::input {

void checkSize(const std::string& path, std::uint64_t size, FileKind kind) {
  if (size <= maxFileSize(kind)) return;
  constexpr double kGib = 1 << 30;
  throw LimitError(
      tr("its {:.1f} GiB exceed the size limit of {} GiB", "文件大小 {:.1f} GiB 超过 {} GiB 的上限",
         static_cast<double>(size) / kGib, maxFileSize(kind) >> 30),
      tr("give --force to read it anyway", "如需读取，请加上 --force"), path);
}

Text restoreOriginal() {
  return tr("no profiler writes that: restore the original file, or move it away",
            "这不是 profiler 写出的内容，请恢复原文件或将其移走");
}

void throwNestedTooDeeply(const std::string& path) {
  throw LimitError(tr("the JSON is nested deeper than the limit of {} levels",
                      "JSON 嵌套超过 {} 层的上限", kMaxJsonDepth),
                   restoreOriginal(), path);
}

}  // namespace rankscope::input
