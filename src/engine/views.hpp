// Telling whether two processes see the same folder at one path, without walking it.
#pragma once

#include <string>

namespace rankscope::engine {

/// Equal for one folder on a shared file system, whichever node asks; different for folders of one
/// name on the nodes' own disks. Empty if nothing is at `path`.
std::string viewOf(const std::string& path);

}  // namespace rankscope::engine
