// Where the engine hands results to the writers, so that neither knows the other.
#pragma once

#include <string>
#include <string_view>

#include "rankscope/table.hpp"

namespace rankscope {

class ResultSink {
 public:
  virtual ~ResultSink() = default;

  /// Batches of different tables may alternate.
  virtual void append(const Table& rows) = 0;
  /// Whether rows may come from `sqlite::encodeTables` instead, after an empty batch of each table.
  virtual bool takesEncoded() const { return false; }
  virtual void appendEncoded(std::string_view /*image*/) {}
  /// See `Emitter::stageFile`.
  virtual std::string stageFile(std::string_view relative) = 0;
  /// The results folder, as the user named it.
  virtual const std::string& folder() const = 0;
  /// Completes the staged files. Called once, when every analysis has succeeded.
  virtual void finish() = 0;
};

}  // namespace rankscope
