#include "recipes/data/destination.hpp"

#include <algorithm>

namespace rankscope::recipes {
namespace {

namespace fs = std::filesystem;

/// The file appears whole or not at all.
void addToDump(const Batches& rows, const fs::path& file) {
  const fs::path partial = fs::path(file) += ".partial";
  std::error_code ignored;  // writing the file then fails, and says why
  fs::create_directory(file.parent_path(), ignored);
  try {
    writeCsv(partial, rows);
    fs::rename(partial, file);
  } catch (const ResourceError& failure) {
    // No earlier result is at stake, so the other ranks go on.
    fs::remove(partial, ignored);
    throw Error(failure.cause(),
                tr("make room and allow writing there, or leave out --in_place",
                   "请确保该位置可写且有剩余空间，或去掉 --in_place"),
                file);
  } catch (...) {
    fs::remove(partial, ignored);
    throw;
  }
}

/// Resolved as far as it exists: a process may see no dumps.
fs::path folderOf(const std::string& path) {
  std::error_code absent;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, absent), absent);
  return resolved.has_filename() && !fs::is_regular_file(resolved, absent) ? resolved
                                                                           : resolved.parent_path();
}

bool isWithin(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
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
    : input_(folderOf(settings.input)),
      isInPlace_(settings.options.flag(inPlaceOption().name)),
      isAmongDumps_(settings.output.empty()) {
  for (const std::string& each : settings.inputs()) {
    const fs::path input = folderOf(each);
    isAmongDumps_ = isAmongDumps_ || isWithin(folderOf(settings.output), input);
    while (!isWithin(input, input_) && input_.has_relative_path()) input_ = input_.parent_path();
  }
}

std::string Destination::mirrored(std::string_view recipeFolder, const fs::path& file,
                                  int rank) const {
  fs::path relative = file.lexically_normal().lexically_relative(input_);
  if (relative.empty() || *relative.begin() == "..") {
    relative = fs::path(fmt::format("rank_{}", rank)) / file.filename();
  }
  if (isAmongDumps_ && relative.extension() == ".db") relative.replace_extension(".copy.db");
  return fs::path(recipeFolder) / relative;
}

bool Destination::writeCsv(const Batches& rows, std::string_view recipeFolder, const fs::path& file,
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
