#include "engine/mailbox.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <system_error>

#include "support/resources.hpp"

namespace rankscope::engine {
namespace {

std::string temporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void throwSpillError(int code) {
  throwIfExhausted(code);
  throw ResourceError(
      tr("cannot keep intermediate data: {}", "无法保存中间数据：{}",
         std::generic_category().message(code)),
      tr("set TMPDIR to a folder with free space", "请将 TMPDIR 设为有剩余空间的目录"),
      temporaryFolder());
}

/// Repeats `pread` or `pwrite` until all is moved. Returns the `errno` of a failure, else 0.
template <typename Transfer>
int transferAll(Transfer transfer, int file, std::span<char> bytes, std::size_t offset) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t moved =
        transfer(file, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (moved <= 0) return moved < 0 ? errno : EIO;
    done += static_cast<std::size_t>(moved);
  }
  return 0;
}

}  // namespace

Mailbox::~Mailbox() {
  if (file_ >= 0) close(file_);
}

void Mailbox::deliver(KeyedMessage keyed) {
  const std::lock_guard lock(mutex_);
  std::vector<Stored>& pile = messages_[keyed.to];
  const std::size_t size = keyed.message.bytes.size();
  Stored& stored = pile.emplace_back(Stored{.keyed = std::move(keyed), .size = size});
  if (bytesInMemory_ + size <= budget_) {
    bytesInMemory_ += size;
  } else {
    spill(stored);
  }
}

Mailbox::Extent Mailbox::takeRoom(std::size_t most) {
  if (vacant_.empty()) return {std::exchange(fileSize_, fileSize_ + most), most};
  Extent& room = vacant_.back();
  const Extent taken{room.offset, std::min(room.size, most)};
  room = {room.offset + taken.size, room.size - taken.size};
  if (room.size == 0) vacant_.pop_back();
  return taken;
}

void Mailbox::spill(Stored& stored) {
  Bytes bytes = std::exchange(stored.keyed.message.bytes, {});

  if (spillErrno_ != 0) return;
  if (file_ < 0) {
    std::string path = temporaryFolder() + "/rankscope-XXXXXX";
    file_ = mkostemp(path.data(), O_CLOEXEC);
    if (file_ < 0) {
      spillErrno_ = errno;
      return;
    }
    unlink(path.c_str());
  }
  for (std::span<char> rest = bytes; !rest.empty() && spillErrno_ == 0;) {
    const Extent room = stored.spilled.emplace_back(takeRoom(rest.size()));
    spillErrno_ = transferAll(pwrite, file_, rest.first(room.size), room.offset);
    rest = rest.subspan(room.size);
  }
}

void Mailbox::read(const Address& address, const std::function<void(Message)>& take) const {
  // Nothing is delivered to an address while it is being read, so its pile needs no lock.
  std::vector<const Stored*> pile;
  int file = -1;
  {
    const std::lock_guard lock(mutex_);
    if (spillErrno_ != 0) throwSpillError(spillErrno_);
    file = file_;
    if (const auto found = messages_.find(address); found != messages_.end()) {
      for (const Stored& stored : found->second) pile.push_back(&stored);
    }
  }
  std::stable_sort(pile.begin(), pile.end(), [](const Stored* a, const Stored* b) {
    return std::tie(a->keyed.phase, a->keyed.task) < std::tie(b->keyed.phase, b->keyed.task);
  });
  for (const Stored* stored : pile) {
    Message message = stored->keyed.message;
    message.bytes.resize(stored->size);
    for (std::span<char> rest = message.bytes; const auto [offset, size] : stored->spilled) {
      if (const int code = transferAll(pread, file, rest.first(size), offset))
        throwSpillError(code);
      rest = rest.subspan(size);
    }
    take(std::move(message));
  }
}

std::size_t Mailbox::bytesAt(const Address& address) const {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = 0;
  if (const auto found = messages_.find(address); found != messages_.end()) {
    for (const Stored& stored : found->second) bytes += stored.size;
  }
  return bytes;
}

void Mailbox::release(const std::vector<Stored>& pile) {
  for (const Stored& stored : pile) {
    bytesInMemory_ -= stored.keyed.message.bytes.size();
    vacant_.insert(vacant_.end(), stored.spilled.begin(), stored.spilled.end());
  }
}

void Mailbox::drop(const Address& address) {
  const std::lock_guard lock(mutex_);
  if (const auto pile = messages_.extract(address)) release(pile.mapped());
}

void Mailbox::dropJob(int job) {
  const std::lock_guard lock(mutex_);
  std::erase_if(messages_, [&](const auto& entry) {
    if (entry.first.job != job) return false;
    release(entry.second);
    return true;
  });
  if (messages_.empty() && file_ >= 0) {
    close(std::exchange(file_, -1));
    fileSize_ = 0;
    vacant_.clear();
  }
  if (messages_.empty()) spillErrno_ = 0;
}

}  // namespace rankscope::engine
