#include "input/events/request.hpp"

#include <algorithm>

namespace rankscope::input::events {

bool Request::tryReading(const std::string& file, FileKind kind,
                         const std::function<void()>& read) const {
  try {
    checkSize(file, kind, force);
    read();
    return true;
  } catch (const LimitError&) {
    throw;
  } catch (const std::exception& failure) {
    Notice notice = toNotice(failure, Severity::Unreadable);
    notice.file = file;
    report(std::move(notice));
    return false;
  }
}

void Request::report(Notice notice) const {
  notice.rank = dump.rank;
  const auto repeats = [&](const Notice& earlier) {
    return earlier.rank == notice.rank && earlier.file == notice.file &&
           earlier.severity == notice.severity;
  };
  if (std::ranges::none_of(notices, repeats)) notices.push_back(std::move(notice));
}

}  // namespace rankscope::input::events
