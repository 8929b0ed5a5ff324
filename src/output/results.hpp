// The results folder of one run: everything is staged, and published only on success.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/result_sink.hpp"
#include "output/table_writer.hpp"
#include "output/topic.hpp"
#include "rankscope/settings.hpp"
#include "support/file_lock.hpp"
#include "support/held_signals.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

class DatabaseWriter;

struct Published {
  std::vector<std::string> files;   ///< below the folder, sorted
  std::vector<std::string> tables;  ///< in the database
};

/// Whether a pattern of `Owned::files` names files at any depth, as `Folder/*.db` does.
bool reachesSubfolders(std::string_view pattern);

class Results final : public ResultSink {
 public:
  /// Takes `folder` for this run, or throws `Error`. `superseded` are formats in which nothing is
  /// written, but whose earlier results this run makes stale. Notebooks need the text format.
  Results(std::string folder, std::span<const Export> formats, std::span<const Export> superseded,
          std::vector<Topic> topics = {});

  void append(const Table& rows) override;
  bool takesEncoded() const override;
  void appendEncoded(std::string_view image) override;
  std::string stageFile(std::string_view relative) override { return staged_.stage(relative); }
  const std::string& folder() const override { return folder_; }
  void finish() override;

  /// Whether this run began by completing the results of one that was killed.
  bool mendedEarlierRun() const { return mendedEarlierRun_; }

  /// After `finish`. Removes what is `owned` and not written now. From here on, a signal to stop
  /// waits until this object is gone.
  Published publish(const Owned& owned, const OthersFiles& others = {});

 private:
  std::unique_ptr<TableWriter> makeWriter(Export format);

  std::optional<HeldSignals> heldSignals_;  ///< first, so that the folder is tidy when it goes
  std::string folder_;
  std::vector<Topic> topics_;
  FolderLock lock_;
  bool mendedEarlierRun_;
  StagedFiles staged_;
  std::vector<std::unique_ptr<TableWriter>> writers_;  ///< those that write come first
  std::size_t writingCount_ = 0;
  DatabaseWriter* database_ = nullptr;
};

}  // namespace rankscope::output
