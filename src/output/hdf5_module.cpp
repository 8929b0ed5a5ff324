#include "output/hdf5_module.hpp"

#include "support/module.hpp"

namespace rankscope::output {

std::unique_ptr<TableWriter> makeHdf5Writer(const std::string& folder, StagedFiles& staged) {
  const auto newWriter = reinterpret_cast<decltype(&rankscopeNewHdf5Writer)>(
      loadModule("hdf5", "rankscopeNewHdf5Writer"));
  return std::unique_ptr<TableWriter>(newWriter(folder, staged));
}

}  // namespace rankscope::output
