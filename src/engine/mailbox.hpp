// The messages that a process owns.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "engine/protocol.hpp"

namespace rankscope::engine {

/// Holds messages in memory up to a budget, and the rest in a nameless file in the temporary
/// folder. Thread-safe.
class Mailbox {
 public:
  explicit Mailbox(std::size_t memoryBudget = std::size_t{32} << 20) : budget_(memoryBudget) {}
  ~Mailbox();

  /// A failure to spill is thrown by `read`, so that it reaches the root as a task's result.
  void deliver(KeyedMessage keyed);
  /// In the order of the phases and tasks that sent them.
  void read(const Address& address, const std::function<void(Message)>& take) const;
  std::size_t bytesAt(const Address& address) const;
  void drop(const Address& address);
  void dropJob(int job);

 private:
  struct Extent {
    std::size_t offset;
    std::size_t size;
  };
  struct Stored {
    KeyedMessage keyed;
    std::size_t size = 0;
    std::vector<Extent> spilled{};  ///< if any, the message's bytes are there in the file
  };

  Extent takeRoom(std::size_t most);
  void spill(Stored& stored);
  void release(const std::vector<Stored>& pile);

  mutable std::mutex mutex_;
  std::map<Address, std::vector<Stored>> messages_;
  std::size_t budget_;
  std::size_t bytesInMemory_ = 0;
  int file_ = -1;
  std::size_t fileSize_ = 0;
  std::vector<Extent>
      vacant_;  ///< of dropped messages; punching holes instead can wait for the disk
  int spillErrno_ = 0;
};

}  // namespace rankscope::engine
