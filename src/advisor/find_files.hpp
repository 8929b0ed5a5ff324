#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankscope::advisor {

/// The sorted paths of the files below `folder` that end in `suffix`. Links to folders are not
/// followed.
std::vector<std::string> filesEndingIn(const std::string& folder, std::string_view suffix);

}  // namespace rankscope::advisor
