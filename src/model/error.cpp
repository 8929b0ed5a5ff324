#include "rankscope/error.hpp"

#include <new>

namespace rankscope {

Error::Error(Text cause, Text remedy, std::string file)
    : cause_(std::move(cause)),
      remedy_(std::move(remedy)),
      file_(std::move(file)),
      what_(describe({.file = file_, .cause = cause_, .remedy = remedy_}, Language::English)) {}

Notice toNotice(const std::exception& failure, Severity severity, std::optional<int> rank) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    return {severity, rank, error->file(), error->cause(), error->remedy()};
  }
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return {severity, rank, "", tr("out of memory", "内存不足"),
            tr("give the run more memory or nodes, or narrow it with --rank_list or --step_id",
               "请增加内存或节点，或用 --rank_list、--step_id 缩小范围")};
  }
  return {severity, rank, "", Text::verbatim(failure.what()), {}};
}

std::string describe(const Notice& notice, Language language) {
  std::string line;
  if (!notice.capture.empty()) line += tr("capture {}: ", "采集 {}: ", notice.capture).in(language);
  if (notice.rank) line += fmt::format("rank {}: ", *notice.rank);
  if (!notice.file.empty()) line += notice.file + ": ";
  line += notice.cause.in(language);
  if (!notice.remedy.empty()) line += "; " + notice.remedy.in(language);
  return line;
}

}  // namespace rankscope
