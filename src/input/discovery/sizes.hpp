// Holding a dump's files against the size limits before any is read.
#pragma once

#include <string>
#include <vector>

#include "input/dump.hpp"
#include "input/limits.hpp"

namespace rankscope::input {

struct SizedFile {
  std::string path;
  FileKind kind;
};

/// Those that the dump has.
std::vector<SizedFile> filesOf(const Dump& dump);

/// Fills `Dump::oversized` and `eventBytes`.
void measureFiles(Dump& dump);

}  // namespace rankscope::input
