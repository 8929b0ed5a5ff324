// Frames of bytes between processes. It is written with MPI in a library of its own, loaded only
// under a launcher, so that a plain run needs no MPI.
#pragma once

#include <optional>
#include <string>

namespace rankscope::engine {

/// Main thread only. A failure of MPI ends the whole job.
class Transport {
 public:
  struct Place {
    int self = 0;
    int count = 1;
    int onThisNode = 1;
  };

  /// Collective, once joined: waits until all that was sent has been received, and ends MPI if
  /// `join` started it. During an exception it aborts the job instead.
  virtual ~Transport() = default;

  virtual bool isOpenMpi() const = 0;
  /// Collective. Starts MPI, unless the program that embeds the library has.
  virtual Place join() = 0;
  /// Never blocks. Frames from one process to another arrive in order, and may be of any size.
  virtual void send(int to, std::string frame) = 0;
  /// Moves sending along, and returns a frame if one has arrived.
  virtual std::optional<std::string> poll() = 0;
};

}  // namespace rankscope::engine

/// The module's entry. The caller owns the result.
extern "C" rankscope::engine::Transport* rankscopeNewTransport();
