#include "output/results.hpp"

#include <algorithm>
#include <filesystem>

#include "output/changeover.hpp"
#include "output/database_writer.hpp"
#include "output/hdf5_module.hpp"
#include "output/notebook_writer.hpp"
#include "output/text_writer.hpp"
#include "output/xlsx_writer.hpp"
#include "support/resources.hpp"

namespace rankscope::output {
namespace {

namespace fs = std::filesystem;

/// The files, relative to `folder`, that `pattern` could name. A `*` that begins a name reaches
/// into subfolders, but not into the results of a run that took those as its input.
std::vector<fs::path> candidatesOf(const fs::path& folder, const std::string& pattern) {
  const bool isDeep = reachesSubfolders(pattern);
  std::vector<fs::path> files;
  std::error_code failure;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder / fs::path(pattern).parent_path(), failure);
       !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    if (!isDeep || entry->path().filename() == folder.filename()) entry.disable_recursion_pending();
    if (entry->is_regular_file(ignored)) files.push_back(entry->path().lexically_relative(folder));
  }
  throwIfExhausted(failure.value());
  return files;
}

void addStale(const fs::path& folder, const std::string& pattern,
              const std::vector<std::string>& fresh, std::vector<std::string>& stale) {
  for (const fs::path& file : candidatesOf(folder, pattern)) {
    if (matches(pattern, file.native()) && !std::ranges::binary_search(fresh, file.native())) {
      stale.push_back(file);
    }
  }
}

}  // namespace

bool reachesSubfolders(std::string_view pattern) {
  return pattern.find("/*") != std::string_view::npos;
}

Results::Results(std::string folder, std::span<const Export> formats,
                 std::span<const Export> superseded, std::vector<Topic> topics)
    : folder_(std::move(folder)),
      topics_(std::move(topics)),
      lock_(folder_),
      mendedEarlierRun_(finishChangeover(folder_)),
      staged_(folder_, "root") {
  StagedFiles::clearLeftovers(folder_);
  for (const Export format : formats) writers_.push_back(makeWriter(format));
  writingCount_ = writers_.size();
  for (const Export format : superseded) writers_.push_back(makeWriter(format));
}

std::unique_ptr<TableWriter> Results::makeWriter(Export format) {
  if (format == Export::Text) return std::make_unique<TextWriter>(staged_);
  if (format == Export::Notebook) return std::make_unique<NotebookWriter>(staged_, topics_);
  if (format == Export::Xlsx) return std::make_unique<XlsxWriter>(staged_, topics_);
  if (format == Export::Hdf5) return makeHdf5Writer(folder_, staged_);
  auto writer = std::make_unique<DatabaseWriter>(folder_, staged_);
  database_ = writer.get();
  return writer;
}

void Results::append(const Table& rows) {
  for (std::size_t i = 0; i < writingCount_; ++i) writers_[i]->append(rows);
}

bool Results::takesEncoded() const {
  return writingCount_ == 1 && writers_.front().get() == database_;
}

void Results::appendEncoded(std::string_view image) {
  database_->appendEncoded(image);
}

void Results::finish() {
  for (std::size_t i = 0; i < writingCount_; ++i) writers_[i]->finish();
}

Published Results::publish(const Owned& owned, const OthersFiles& others) {
  for (const auto& writer : writers_) writer->carryOver(owned);
  Changeover change{.files = staged_.prepare(), .othersFiles = others.files};
  Published published;
  if (database_ != nullptr) published.tables = database_->tables();
  std::vector<std::string>& files = published.files;
  for (const auto* list : {&change.files, &change.othersFiles}) {
    for (const StagedFile& file : *list) files.push_back(file.target);
  }
  std::sort(files.begin(), files.end());
  files.erase(std::unique(files.begin(), files.end()), files.end());

  for (const std::string& pattern : owned.files) addStale(folder_, pattern, files, change.removed);
  for (const auto& writer : writers_) {
    writer->plan(owned, change);
    for (const Schema& table : owned.tables) {
      for (const std::string& pattern : writer->filesOf(*table))
        addStale(folder_, pattern, files, change.removed);
    }
  }
  heldSignals_.emplace();
  staged_.release();
  changeOver(folder_, change, others.publish);
  return published;
}

}  // namespace rankscope::output
