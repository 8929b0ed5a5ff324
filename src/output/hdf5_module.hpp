// The HDF5 writer is a library of its own, loaded only when it is asked for: libhdf5 and the
// network libraries that it brings would add a tenth to the time of every small run.
#pragma once

#include <memory>
#include <string>

#include "output/table_writer.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

/// Throws `Error` if the module cannot be loaded.
std::unique_ptr<TableWriter> makeHdf5Writer(const std::string& folder, StagedFiles& staged);

/// What the module exports. The caller owns the writer.
extern "C" TableWriter* rankscopeNewHdf5Writer(const std::string& folder, StagedFiles& staged);

}  // namespace rankscope::output
