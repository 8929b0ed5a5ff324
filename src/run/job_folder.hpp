// Where a background job keeps its state: a folder that only its user can enter.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rankscope {

class JobFolder {
 public:
  /// For a new job. Also removes those that ended over 30 days ago. Throws `Error`.
  static JobFolder create();
  /// Absent if this user has no such job.
  static std::optional<JobFolder> find(std::string_view id);

  std::string id() const { return path_.filename(); }
  /// The job's standard output. It is locked for as long as the job lives, however that ends.
  std::string answer() const { return path_ / "answer.json"; }
  std::string log() const { return path_ / "log"; }
  std::string process() const { return path_ / "pid"; }

  bool isRunning() const;
  void waitForEnd() const;
  void remove() const;

 private:
  explicit JobFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace rankscope
