// The processes of a run. Main thread only.
#pragma once

#include <memory>
#include <optional>

#include "rankscope/error.hpp"
#include "rankscope/message.hpp"

namespace rankscope::engine {

class Transport;

inline constexpr int kRoot = 0;

class Processes {
 public:
  /// Joins the others if a launcher started several; else this process is alone. Throws `Error` if
  /// MPI cannot be loaded or cannot join them.
  Processes();
  /// Waits until all that was sent has been received.
  ~Processes();

  int self() const { return self_; }
  int count() const { return count_; }
  /// This process's share of its node's cores.
  int threads() const { return threads_; }
  /// Why it is alone, where the user may have meant otherwise.
  const std::optional<Notice>& remark() const { return remark_; }

  /// Never blocks. Frames from one process to another arrive in order, and may be of any size.
  void send(int to, Bytes frame);
  /// Moves sending along, and returns a frame if one has arrived.
  std::optional<Bytes> poll();

 private:
  std::unique_ptr<Transport> transport_;
  int self_ = kRoot;
  int count_ = 1;
  int threads_ = 1;
  std::optional<Notice> remark_;
};

}  // namespace rankscope::engine
