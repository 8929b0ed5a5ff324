#include "advisor/find_files.hpp"

#include <algorithm>
#include <filesystem>

namespace rankscope::advisor {

std::vector<std::string> filesEndingIn(const std::string& folder, std::string_view suffix) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code failure;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         failure);
  for (; !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    std::error_code ignored;
    if (entry->path().native().ends_with(suffix) && entry->is_regular_file(ignored)) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace rankscope::advisor
