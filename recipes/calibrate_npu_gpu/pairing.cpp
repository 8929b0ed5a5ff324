#include "recipes/calibrate_npu_gpu/pairing.hpp"

#include <algorithm>
#include <map>

#include "recipes/calibrate_npu_gpu/similarity.hpp"

namespace rankscope::recipes {
namespace {

std::string pathOf(const OpTime& row) {
  return row.parent + '/' + row.module;
}

}  // namespace

std::string npuPath(const OpTime& row) {
  constexpr std::string_view kVendor = "Ascend";
  std::string path = pathOf(row);
  for (auto at = path.find(kVendor); at != std::string::npos; at = path.find(kVendor, at)) {
    path.erase(at, kVendor.size());
  }
  return path;
}

std::vector<PairedModule> pairModules(const OpTimes& npu, const OpTimes& gpu, double threshold) {
  std::map<std::string, PairedModule> byPath;
  for (const OpTime& row : gpu) {
    PairedModule& module = byPath[pathOf(row)];
    module.gpu.push_back(&row);
    module.gpuUs += row.totalUs();
  }
  std::vector<std::string_view> gpuPaths;
  gpuPaths.reserve(byPath.size());
  for (const auto& entry : byPath) gpuPaths.emplace_back(entry.first);

  std::map<std::string, std::vector<const OpTime*>> npuByPath;
  for (const OpTime& row : npu) npuByPath[npuPath(row)].push_back(&row);
  for (const auto& [path, rows] : npuByPath) {
    const bool hasEqual = std::ranges::binary_search(gpuPaths, path);
    const auto similar = hasEqual ? std::nullopt : mostSimilar(path, gpuPaths, threshold);
    PairedModule& module = byPath[std::string(similar.value_or(path))];
    for (const OpTime* row : rows) {
      module.npu.push_back(row);
      module.npuUs += row->totalUs();
    }
  }

  std::vector<PairedModule> modules;
  for (auto& [path, module] : byPath) {
    module.path = path;
    std::ranges::stable_sort(module.npu, std::greater(), &OpTime::duration);
    std::ranges::stable_sort(module.gpu, std::greater(), &OpTime::duration);
    modules.push_back(std::move(module));
  }
  return modules;
}

}  // namespace rankscope::recipes
