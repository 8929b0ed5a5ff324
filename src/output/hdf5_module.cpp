#include "output/hdf5_module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "rankscope/error.hpp"

namespace rankscope::output {

std::unique_ptr<TableWriter> makeHdf5Writer(const std::string& folder, StagedFiles& staged) {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  dladdr(&kInThisLibrary, &library);
  const std::string path =
      std::filesystem::absolute(library.dli_fname).replace_filename("librankscope_hdf5.so");
  void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module == nullptr ? nullptr : dlsym(module, "rankscopeNewHdf5Writer");
  if (entry == nullptr) {
    throw Error(tr("cannot write HDF5: {}", "无法写入 HDF5：{}", std::string(dlerror())),
                tr("keep librankscope_hdf5.so beside librankscope.so, and install libhdf5",
                   "请将 librankscope_hdf5.so 与 librankscope.so 放在同一目录，并安装 libhdf5"));
  }
  const auto newWriter = reinterpret_cast<decltype(&rankscopeNewHdf5Writer)>(entry);
  return std::unique_ptr<TableWriter>(newWriter(folder, staged));
}

}  // namespace rankscope::output
