#include "output/changeover.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "rankscope/error.hpp"
#include "support/output_file.hpp"
#include "support/sqlite.hpp"

namespace rankscope {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StagedFile, waiting, target)
}

namespace rankscope::output {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableSwap, database, source, dropped, resetsVersion)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Changeover, tables, removed, files, othersFiles)

namespace {

namespace fs = std::filesystem;

/// In CBOR, since a file's name need not be UTF-8.
fs::path planIn(const fs::path& folder) {
  return folder / kWaitingRoom / "changeover.cbor";
}

void writePlan(const fs::path& folder, const Changeover& change) {
  std::string plan;
  nlohmann::json::to_cbor(nlohmann::json(change), plan);
  createFolder(folder / kWaitingRoom);
  writeFile(planIn(folder), plan);
  const Text warning =
      tr("A run was stopped while it replaced these results, so they may be of two runs.\n"
         "The next rankscope run that writes here completes them, and removes this file.\n",
         "某次运行在替换这些结果时被终止，目录中可能混有两次运行的结果。\n"
         "下一次写入该目录的 rankscope 运行会将其补全，并删除本文件。\n");
  writeFile(folder / kIncompleteMark, warning.en + warning.cn);
}

void clearPlan(const fs::path& folder) {
  std::remove((folder / kIncompleteMark).c_str());
  StagedFiles::clearLeftovers(folder);
}

void swapTables(const fs::path& folder, const TableSwap& swap) {
  if (swap.database.empty()) return;
  sqlite::Database target = sqlite::Database::openForUpdate(folder / swap.database);
  // Before attaching: a transaction that locks both has a journal of its own, which a kill leaves.
  target.execute("BEGIN IMMEDIATE");
  std::vector<std::pair<std::string, std::string>> added;  // name and definition
  if (!swap.source.empty()) {
    const std::string source = fs::absolute(folder / swap.source);
    target.prepare("ATTACH ? AS loaded").bind(0, source).run();
    sqlite::Statement tables = target.prepare("SELECT name, sql FROM loaded.sqlite_master");
    while (tables.next()) added.emplace_back(tables[0].text(), tables[1].text());
  }
  const auto drop = [&](const std::string& name) {
    target.execute("DROP TABLE IF EXISTS main." + sqlite::quoted(name));
  };
  std::ranges::for_each(swap.dropped, drop);
  for (const auto& [name, definition] : added) {
    drop(name);
    target.prepare(definition).run();
    target.execute(
        fmt::format("INSERT INTO main.{0} SELECT * FROM loaded.{0}", sqlite::quoted(name)));
  }
  if (swap.resetsVersion) target.execute("PRAGMA main.user_version = 0");
  target.close();
}

/// The folders that this empties go too.
void removeFile(const fs::path& folder, fs::path file) {
  std::error_code notEmpty;
  while (!file.empty() && fs::remove(folder / file, notEmpty)) {
    file = file.parent_path();
    if (fs::is_symlink(folder / file, notEmpty)) break;
  }
}

void replaceFiles(const fs::path& folder, const Changeover& change) {
  for (const std::string& file : change.removed) removeFile(folder, file);
  for (const auto& [waiting, target] : change.files) {
    createFolder((folder / target).parent_path());
    if (std::rename((folder / waiting).c_str(), (folder / target).c_str()) != 0) {
      throwWriteError(folder / target);
    }
  }
}

/// What is still to do of `change`. A results folder may have come with dumps from anywhere, so its
/// plan is not trusted with anything outside it.
Changeover restOf(Changeover change, const fs::path& folder) {
  const fs::path root = fs::canonical(folder);
  const auto isInside = [&](const std::string& file) {
    const fs::path place = fs::weakly_canonical(root / file);
    return std::ranges::mismatch(root, place).in1 == root.end();
  };
  const auto isHere = [&](const std::string& file) {
    return isInside(file) && fs::exists(root / file);
  };
  if (!isHere(change.tables.database) || !isHere(change.tables.source)) change.tables = {};
  std::erase_if(change.removed, std::not_fn(isHere));
  change.files.insert(change.files.end(), change.othersFiles.begin(), change.othersFiles.end());
  std::erase_if(change.files, [&](const StagedFile& file) {
    return !isHere(file.waiting) || !isInside(file.target);
  });
  return change;
}

Changeover readPlan(const fs::path& folder) {
  try {
    return nlohmann::json::from_cbor(std::ifstream(planIn(folder), std::ios::binary));
  } catch (const nlohmann::json::exception&) {
    throw Error(tr("a killed run left these results mixed, and what would complete them is gone",
                   "被终止的运行使这些结果新旧混杂，且补全所需的文件已丢失"),
                tr("delete the folder, or give -o another", "请删除该目录，或用 -o 指定其他目录"),
                folder);
  }
}

}  // namespace

void changeOver(const std::string& folder, const Changeover& change,
                const std::function<void()>& publishOthers) {
  try {
    writePlan(folder, change);
    swapTables(folder, change.tables);
  } catch (...) {
    clearPlan(folder);
    throw;
  }
  publishOthers();
  replaceFiles(folder, change);
  clearPlan(folder);
}

bool finishChangeover(const std::string& folder) {
  if (!fs::exists(fs::path(folder) / kIncompleteMark)) return false;
  const Changeover rest = restOf(readPlan(folder), folder);
  swapTables(folder, rest.tables);
  replaceFiles(folder, rest);
  clearPlan(folder);
  return true;
}

}  // namespace rankscope::output
