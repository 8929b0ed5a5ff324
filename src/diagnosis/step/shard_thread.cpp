#include "diagnosis/step/shard_thread.hpp"

namespace rankscope::diagnosis {
namespace {

struct Abandoned : std::exception {};

}  // namespace

ShardThread::ShardThread(ShardKey key, int count, Work work)
    : key_(key), count_(count), work_(std::move(work)), thread_([this] { run(); }) {}

ShardThread::~ShardThread() {
  out_ = nullptr;
  passTurn(true);
  thread_.join();
}

bool ShardThread::resume(std::vector<Bytes> letters, int round, WorkerEmitter& out) {
  letters_ = std::move(letters);
  round_ = round;
  out_ = &out;
  passTurn(true);
  awaitTurn(false);
  if (failure_) std::rethrow_exception(failure_);
  return hasEnded_;
}

void ShardThread::run() {
  try {
    awaitTurn(true);
    const auto conclude = work_(Shards(key_.shard, *this));
    conclude(*out_);
  } catch (...) {
    failure_ = std::current_exception();
  }
  hasEnded_ = true;
  passTurn(false);
}

void ShardThread::send(int shard, const Bytes& bytes) {
  out_->toOwner(ShardKey{key_.step, shard}.text(count_), bytes, round_);
}

std::vector<Bytes> ShardThread::receive() {
  passTurn(false);
  awaitTurn(true);
  return std::move(letters_);
}

void ShardThread::passTurn(bool toWork) {
  {
    const std::lock_guard lock(mutex_);
    isWorksTurn_ = toWork;
  }
  turnPassed_.notify_one();
}

void ShardThread::awaitTurn(bool ofWork) {
  std::unique_lock lock(mutex_);
  turnPassed_.wait(lock, [&] { return isWorksTurn_ == ofWork; });
  if (ofWork && out_ == nullptr) throw Abandoned();
}

}  // namespace rankscope::diagnosis
