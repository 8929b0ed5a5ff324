#include "recipes/data/destination.hpp"

#include "rankscope/table_files.hpp"

namespace rankscope::recipes {
namespace {

namespace fs = std::filesystem;

/// The file appears whole or not at all.
void addToDump(const Table& rows, const fs::path& file) {
  const fs::path partial = fs::path(file) += ".partial";
  std::error_code ignored;  // writing the file then fails, and says why
  fs::create_directory(file.parent_path(), ignored);
  try {
    writeCsv(partial, rows);
    fs::rename(partial, file);
  } catch (...) {
    fs::remove(partial, ignored);
    throw;
  }
}

}  // namespace

OptionSpec inPlaceOption() {
  return {"in_place", OptionType::Flag, "Write into the dumps, not below the output folder"};
}

fs::path ownFolder(const RankInfo& rank) {
  fs::path profilerOutput = fs::path(rank.path) / "ASCEND_PROFILER_OUTPUT";
  std::error_code absent;
  if (fs::is_directory(profilerOutput, absent)) return profilerOutput;
  if (fs::path(rank.path).filename() == profilerOutput.filename()) return rank.path;
  return fs::path(rank.path) / fmt::format("rank_{}", rank.rank);
}

Destination::Destination(const Settings& settings)
    : isInPlace_(settings.options.flag(inPlaceOption().name)) {
  std::error_code absent;  // a process may see no dumps
  input_ = fs::weakly_canonical(settings.input, absent);
  if (fs::is_regular_file(input_, absent)) input_ = input_.parent_path();
}

std::string Destination::mirrored(std::string_view recipeFolder, const fs::path& file,
                                  int rank) const {
  fs::path relative = file.lexically_normal().lexically_relative(input_);
  if (relative.empty() || *relative.begin() == "..") {
    relative = fs::path(fmt::format("rank_{}", rank)) / file.filename();
  }
  return fs::path(recipeFolder) / relative;
}

bool Destination::writeCsv(const Table& rows, std::string_view recipeFolder, const fs::path& file,
                           int rank, Emitter& out) const {
  if (!isInPlace_) {
    rankscope::writeCsv(out.stageFile(mirrored(recipeFolder, file, rank)), rows);
  } else if (fs::exists(file)) {
    out.notify({.severity = Severity::Note,
                .rank = rank,
                .file = file,
                .cause = tr("exists, and is kept", "已存在，保持不变"),
                .remedy = tr("delete it to have it written anew", "删除后可重新生成")});
    return false;
  } else {
    addToDump(rows, file);
  }
  return true;
}

Text Destination::describe(std::string_view recipeFolder) const {
  return isInPlace_ ? tr("into the dumps", "原数据") : tr("below {}/", " {}/", recipeFolder);
}

}  // namespace rankscope::recipes
