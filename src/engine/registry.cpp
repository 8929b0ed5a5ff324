#include "engine/registry.hpp"

#include <map>
#include <optional>
#include <utility>

#include "engine/custom/plugin.hpp"

namespace rankscope {
namespace {

std::map<std::string, AnalysisInfo, std::less<>>& registry() {
  static std::map<std::string, AnalysisInfo, std::less<>> analyses;
  return analyses;
}

constinit std::optional<std::vector<AnalysisInfo>> held;

}  // namespace

std::vector<AnalysisInfo> engine::holdRegistrations(const std::function<void()>& work) {
  held.emplace();
  work();
  return *std::exchange(held, std::nullopt);
}

void registerAnalysis(AnalysisInfo info) {
  if (held) return held->push_back(std::move(info));
  const std::string name = info.name;
  if (!registry().emplace(name, std::move(info)).second) {
    throw Error(tr("two analyses are named {}", "有两个分析都名为 {}", name),
                tr("rename one", "请重命名其中之一"));
  }
}

const AnalysisInfo* findAnalysis(std::string_view name) {
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : &found->second;
}

std::vector<const AnalysisInfo*> allAnalyses() {
  std::vector<const AnalysisInfo*> analyses;
  for (const auto& entry : registry()) analyses.push_back(&entry.second);
  return analyses;
}

std::unique_ptr<Analysis> createAnalysis(const AnalysisInfo& info, Settings settings) {
  settings.options = settings.options.completedBy(info.options);
  return info.create(settings);
}

}  // namespace rankscope
