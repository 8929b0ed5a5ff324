#include "report/related.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace rankscope::report {
namespace {

namespace fs = std::filesystem;

constexpr const char* kResults = "cluster_analysis_output";

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path / "", ignored), ignored);
}

/// Where results go without `-o`.
fs::path folderOf(const fs::path& input) {
  std::error_code ignored;
  return fs::is_regular_file(input, ignored) ? fs::absolute(input).parent_path() : input;
}

bool isOn(const std::string& input, const fs::path& page) {
  std::error_code ignored;
  if (!fs::is_regular_file(page, ignored)) return false;
  std::array<char, 256> top{};
  std::ifstream(page, std::ios::binary).read(top.data(), top.size());
  return std::string_view(top.data(), top.size()).find(markOf(input)) != std::string_view::npos;
}

std::string pathFrom(const fs::path& folder, const fs::path& page) {
  return (resolved(page.parent_path()) / page.filename()).lexically_relative(resolved(folder));
}

/// The names end in their times. Empty if there is none.
std::string newestPage(std::string_view prefix, const Settings& settings) {
  const fs::path home =
      settings.output.empty() ? folderOf(settings.input) : fs::path(settings.output);
  fs::path newest;
  for (const fs::path& folder : {home, fs::path(".")}) {
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      const fs::path& page = entry->path();
      if (page.filename().native().starts_with(prefix) && page.filename() > newest.filename() &&
          isOn(settings.input, page)) {
        newest = page;
      }
    }
  }
  return newest.empty() ? "" : pathFrom(home / kResults, newest);
}

}  // namespace

std::string markOf(const std::string& input) {
  std::error_code ignored;
  return fmt::format(R"(<meta name="rankscope-input" content="{:x}">)",
                     std::hash<std::string>()(fs::canonical(input, ignored)));
}

Related clusterReportOn(const std::string& input, const std::string& folder) {
  Related report{tr("Cluster report", "集群分析报告"), "", "rankscope cluster"};
  for (const fs::path& home : {fs::path(folder), folderOf(input)}) {
    const fs::path page = home / kResults / "report.html";
    if (report.path.empty() && isOn(input, page)) report.path = pathFrom(folder, page);
  }
  return report;
}

std::vector<Related> advisorPagesOn(const Settings& settings) {
  std::vector<Related> pages{
      {tr("Advice", "优化建议"), newestPage("mstt_advisor_", settings), "rankscope advisor all"}};
  std::string comparison = newestPage("performance_comparison_result_", settings);
  if (!comparison.empty()) pages.push_back({tr("Comparison", "性能比对"), std::move(comparison)});
  return pages;
}

}  // namespace rankscope::report
