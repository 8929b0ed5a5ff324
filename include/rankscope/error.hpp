// What goes wrong: exceptions that end a piece of work, and notices that do not.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

#include "rankscope/text.hpp"

namespace rankscope {

enum class Severity : std::uint8_t {
  Note,        ///< worth knowing; the result is complete
  Warning,     ///< something was left out or is unusual
  Unreadable,  ///< a file could not be read; the run ends with exit status 3
};

/// One line on stderr: `warning: rank 5: FILE: cause; remedy`.
struct Notice {
  Severity severity = Severity::Warning;
  std::optional<int> rank{};
  std::string file{};
  Text cause{};           ///< lower case, no full stop
  Text remedy{};          ///< the same; may be empty
  std::string capture{};  ///< the name of the one that it is about, if the input holds several

  bool operator==(const Notice&) const = default;
  void serialize(auto& archive) { archive(severity, rank, file, cause, remedy, capture); }
};

/// A failure with its cause and remedy, worded as in a `Notice`.
class Error : public std::exception {
 public:
  explicit Error(Text cause, Text remedy = {}, std::string file = {});

  const char* what() const noexcept override { return what_.c_str(); }
  const Text& cause() const { return cause_; }
  const Text& remedy() const { return remedy_; }
  const std::string& file() const { return file_; }

 private:
  Text cause_;
  Text remedy_;
  std::string file_;
  std::string what_;
};

/// The command line or the request is wrong: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The machine is at fault, not a dump: a file cannot be written, or memory or file descriptors
/// have run out. It ends the run wherever it is thrown, and earlier results stay.
class ResourceError : public Error {
 public:
  using Error::Error;
};

/// An exception as data, so that it can travel between processes.
Notice toNotice(const std::exception& failure, Severity severity, std::optional<int> rank = {});

/// `capture NAME: rank 5: FILE: cause; remedy`, leaving out what is empty.
std::string describe(const Notice& notice, Language language);

}  // namespace rankscope
