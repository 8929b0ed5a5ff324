// One self-contained HTML file, made of the files under web/ and a page's data.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/text.hpp"
#include "report/related.hpp"

namespace rankscope::report {

struct Page {
  Text title{};
  Language language = Language::English;  ///< the one it opens in
  /// The module that draws it: `advisor.js`. All that this imports, as `#web/<path>`, is
  /// included too.
  std::string module{};
  std::vector<std::string> styles{};     ///< besides `page.css`
  std::vector<std::string> libraries{};  ///< plain scripts, which run before the module
  std::string input{};                   ///< the dumps that it is about
  std::vector<Related> related{};
};

/// The page's module gets `data` from `pageData()`. Nothing in it can become markup, and the
/// browser is told to refuse every request.
std::string renderPage(const Page& page, const nlohmann::ordered_json& data);

/// The embedded files, by file name without folders.
const std::map<std::string_view, std::string_view>& assets();

}  // namespace rankscope::report
