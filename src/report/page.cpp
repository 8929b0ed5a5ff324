#include "report/page.hpp"

#include <fmt/format.h>

#include "report/json.hpp"

namespace rankscope::report {
namespace {

/// A `<` can stand only inside a JSON string, and without one nothing ends the script element.
std::string insideScript(const Json& json) {
  std::string safe;
  for (const char c : jsonText(json)) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string dataUrl(std::string_view script) {
  std::string url = "data:text/javascript;charset=utf-8,";
  for (const char c : script) {
    if (c == '%' || c == '#' || c == '\n' || c == '\t') {
      url += fmt::format("%{:02X}", c);
    } else {
      url += c;
    }
  }
  return url;
}

/// An import map lets the modules stay as they are written, with no bundler in the build.
void addWithImports(std::string_view module, Json& imports) {
  constexpr std::string_view kPrefix = "#web/";
  constexpr std::string_view kImport = " from \"#web/";
  const std::string specifier = fmt::format("{}{}", kPrefix, module);
  if (imports.contains(specifier)) return;
  std::string_view source = assets().at(module.substr(module.rfind('/') + 1));
  imports[specifier] = dataUrl(source);
  for (auto at = source.find(kImport); at != std::string_view::npos; at = source.find(kImport)) {
    source.remove_prefix(at + kImport.size());
    addWithImports(source.substr(0, source.find('"')), imports);
  }
}

}  // namespace

std::string renderPage(const Page& page, const Json& data) {
  std::string styles(assets().at("page.css"));
  for (const std::string& name : page.styles) styles += assets().at(name);
  std::string libraries;
  for (const std::string& name : page.libraries) {
    libraries += fmt::format("<script>{}</script>\n", assets().at(name));
  }
  Json imports = Json::object();
  addWithImports(page.module, imports);
  Json related = Json::array();
  for (const Related& file : page.related) {
    related.push_back({{"label", file.label}, {"path", file.path}, {"command", file.command}});
  }
  const Json frame{{"title", page.title}, {"version", RANKSCOPE_VERSION}, {"related", related}};

  return fmt::format(fmt::runtime(assets().at("page.html")),
                     fmt::arg("lang", page.language == Language::Chinese ? "zh-CN" : "en"),
                     fmt::arg("mark", markOf(page.input)), fmt::arg("styles", styles),
                     fmt::arg("libraries", libraries),
                     fmt::arg("imports", insideScript({{"imports", imports}})),
                     fmt::arg("frame", insideScript(frame)), fmt::arg("data", insideScript(data)),
                     fmt::arg("module", page.module));
}

}  // namespace rankscope::report
