#include "engine/custom/plugin.hpp"

#include <dlfcn.h>

#include "rankscope/plugin_version.hpp"

namespace rankscope::engine {
namespace {

Text rebuildIt() {
  return tr("build it against this rankscope's headers, as docs/custom-recipes.md shows",
            "请按 docs/custom-recipes.md 用当前 rankscope 的头文件重新编译");
}

void checkVersion(std::string_view content) {
  const std::string_view version = kPluginVersion;
  if (content.find(version) != std::string_view::npos) return;
  if (content.find(version.substr(0, version.find(':'))) != std::string_view::npos) {
    throw Error(
        tr("built for another version of rankscope", "该插件是为其他版本的 rankscope 编译的"),
        rebuildIt());
  }
  throw Error(tr("neither a .sql file nor a library built with <rankscope/plugin.hpp>",
                 "既不是 .sql 文件，也不是包含 <rankscope/plugin.hpp> 编译的动态库"),
              rebuildIt());
}

}  // namespace

std::vector<AnalysisInfo> openPlugin(const std::string& path, std::string_view content) {
  checkVersion(content);
  const char* failure = nullptr;
  std::vector<AnalysisInfo> analyses = holdRegistrations([&] {
    if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) failure = dlerror();
  });
  if (failure != nullptr) {
    throw Error(tr("cannot be loaded: {}", "无法加载：{}", std::string(failure)), rebuildIt());
  }
  if (analyses.empty()) {
    throw Error(
        tr("it registers no recipe", "该插件没有注册任何分析能力"),
        tr("define a rankscope::Registration in it", "请在其中定义 rankscope::Registration"));
  }
  return analyses;
}

}  // namespace rankscope::engine
