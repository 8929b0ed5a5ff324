#include "input/try_reading.hpp"

#include <algorithm>

#include "support/resources.hpp"

namespace rankscope::input {

bool tryReading(const std::string& file, const Dump& dump, bool force, std::vector<Notice>& notices,
                const std::function<void()>& read) {
  const auto refusal = std::ranges::find(dump.oversized, file, &Notice::file);
  if (!force && refusal != dump.oversized.end()) {
    throw LimitError(refusal->cause, refusal->remedy, file);
  }
  try {
    read();
    return true;
  } catch (const LimitError&) {
    throw;
  } catch (const std::exception& failure) {
    rethrowIfExhausted(failure);
    Notice notice = toNotice(failure, Severity::Unreadable, dump.rank);
    notice.file = file;
    addOnce(std::move(notice), notices);
    return false;
  }
}

void addOnce(Notice notice, std::vector<Notice>& notices) {
  const auto repeats = [&](const Notice& earlier) {
    return earlier.rank == notice.rank && earlier.file == notice.file &&
           earlier.severity == notice.severity;
  };
  if (std::ranges::none_of(notices, repeats)) notices.push_back(std::move(notice));
}

void addIfNew(Notice notice, std::vector<Notice>& notices) {
  if (std::ranges::find(notices, notice) == notices.end()) notices.push_back(std::move(notice));
}

}  // namespace rankscope::input
