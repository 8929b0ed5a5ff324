#include "output/notebook_writer.hpp"

#include <cctype>
#include <filesystem>

#include "rankscope/strings.hpp"

namespace rankscope::output {

/// The Python files that a notebook imports, by name.
const std::map<std::string_view, std::string_view>& notebookModules();

namespace {

namespace fs = std::filesystem;

constexpr const char* kNotebookFile = "stats.ipynb";

/// That of its text files, or else its name as `HcclSum`.
fs::path folderOf(const Topic& topic) {
  for (const Schema& table : topic.tables) {
    if (fs::path(table->textFile).has_parent_path()) return fs::path(table->textFile).parent_path();
  }
  std::string folder;
  for (const std::string_view word : split(topic.name, '_')) {
    if (word.empty()) continue;
    folder += static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
    folder += word.substr(1);
  }
  return folder;
}

bool hasOneCsvFile(const TableSchema& table) {
  return table.textFile.ends_with(".csv") && table.textFile.find('{') == std::string::npos;
}

}  // namespace

std::string NotebookWriter::addedFileOf(const std::string& table) const {
  return folderOf(topicOf(topics_, table)) / (table + ".csv");
}

void NotebookWriter::append(const Table& rows) {
  const TableSchema& schema = rows.schema();
  if (hasOneCsvFile(schema)) {
    tables_[schema.name] = {rows.sharedSchema(), schema.textFile, textColumns(schema)};
    return;
  }
  if (schema.textOnly) return;
  const std::string file = addedFileOf(schema.name);
  const std::vector<ShownColumn> columns = declaredColumns(schema);
  tables_.try_emplace(schema.name, NotebookTable{rows.sharedSchema(), file, columns});
  added_.try_emplace(schema.name, staged_.stage(file), columns).first->second.append(rows);
}

void NotebookWriter::finish() {
  for (auto& [name, csv] : added_) {
    csv.close();
    const bool hasTextTwin = tables_.at(name).schema->textOnly;
    if (hasTextTwin) staged_.withdraw(addedFileOf(name));
  }
  for (auto& [topic, tables] : byTopic(topics_, tables_)) {
    const fs::path folder = folderOf(topic);
    for (NotebookTable& table : tables)
      table.file = fs::path(table.file).lexically_relative(folder);
    writeFile(staged_.stage((folder / kNotebookFile).string()), notebookOf(topic, tables));
    for (const auto& [name, source] : notebookModules()) {
      writeFile(staged_.stage((folder / name).string()), source);
    }
  }
}

std::vector<std::string> NotebookWriter::filesOf(const TableSchema& table) const {
  const fs::path folder = folderOf(topicOf(topics_, table.name));
  std::vector<std::string> files{addedFileOf(table.name), folder / kNotebookFile};
  for (const auto& module : notebookModules()) files.push_back(folder / module.first);
  return files;
}

}  // namespace rankscope::output
