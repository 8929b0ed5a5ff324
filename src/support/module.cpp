#include "support/module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "rankscope/error.hpp"

namespace rankscope {

void* loadModule(const std::string& name, const char* entry, const std::optional<Text>& remedy) {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  dladdr(&kInThisLibrary, &library);
  const std::string file = fmt::format("librankscope_{}.so", name);
  const std::string path = std::filesystem::absolute(library.dli_fname).replace_filename(file);
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (void* function = module == nullptr ? nullptr : dlsym(module, entry)) return function;
  const Text cause =
      tr("cannot load the {} module: {}", "无法加载 {} 模块：{}", name, std::string(dlerror()));
  std::error_code ignored;
  if (remedy && std::filesystem::exists(path, ignored)) throw Error(cause, *remedy);
  throw Error(cause, tr("keep {} beside librankscope.so, and install lib{}",
                        "请将 {} 与 librankscope.so 放在同一目录，并安装 lib{}", file, name));
}

}  // namespace rankscope
