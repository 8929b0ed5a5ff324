#include "support/module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "rankscope/error.hpp"

namespace rankscope {

void* loadModule(const std::string& name, const char* entry) {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  dladdr(&kInThisLibrary, &library);
  const std::string file = fmt::format("librankscope_{}.so", name);
  const std::string path = std::filesystem::absolute(library.dli_fname).replace_filename(file);
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (void* function = module == nullptr ? nullptr : dlsym(module, entry)) return function;
  throw Error(
      tr("cannot load the {} module: {}", "无法加载 {} 模块：{}", name, std::string(dlerror())),
      tr("keep {} beside librankscope.so, and install lib{}",
         "请将 {} 与 librankscope.so 放在同一目录，并安装 lib{}", file, name));
}

}  // namespace rankscope
