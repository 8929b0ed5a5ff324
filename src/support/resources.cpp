#include "support/resources.hpp"

#include <cerrno>
#include <new>
#include <system_error>

#include "rankscope/error.hpp"

namespace rankscope {
namespace {

[[noreturn]] void throwAsResourceError(const std::exception& failure) {
  const Notice notice = toNotice(failure, Severity::Unreadable);
  throw ResourceError(notice.cause, notice.remedy, notice.file);
}

int errnoOf(const std::exception& failure) {
  const auto* system = dynamic_cast<const std::system_error*>(&failure);
  return system == nullptr ? 0 : system->code().value();
}

}  // namespace

void throwIfExhausted(int code) {
  if (code == ENOMEM) throwAsResourceError(std::bad_alloc());
  if (code != EMFILE && code != ENFILE) return;
  throw ResourceError(
      tr("out of file descriptors: too many open files", "文件描述符不足：打开的文件过多"),
      tr("raise the limit with ulimit -n", "请用 ulimit -n 提高上限"));
}

bool isExhaustion(const std::exception& failure) {
  const int code = errnoOf(failure);
  return dynamic_cast<const ResourceError*>(&failure) != nullptr ||
         dynamic_cast<const std::bad_alloc*>(&failure) != nullptr || code == ENOMEM ||
         code == EMFILE || code == ENFILE || code == ENOSPC || code == EDQUOT || code == EFBIG;
}

void rethrowIfExhausted(const std::exception& failure) {
  throwIfExhausted(errnoOf(failure));
  if (isExhaustion(failure)) throwAsResourceError(failure);
}

}  // namespace rankscope
