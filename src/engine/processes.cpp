#include "engine/processes.hpp"

#include <algorithm>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <list>
#include <thread>

#include "engine/launch.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::engine {
namespace {

namespace mpi = boost::mpi;

// MPI counts in `int`, so a frame travels in pieces, the last under its own tag.
constexpr std::size_t kPieceBytes = std::size_t{1} << 30;
constexpr int kLastPiece = 0;
constexpr int kMoreFollows = 1;

int processesOnThisNode(const mpi::communicator& world) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return mpi::communicator(node, mpi::comm_take_ownership).size();
}

}  // namespace

struct Processes::Mpi {
  struct Sending {
    Bytes frame;
    std::vector<mpi::request> pieces;
  };

  void forgetWhatWasSent() {
    sending.remove_if([](Sending& entry) {
      std::erase_if(entry.pieces, [](mpi::request& piece) { return bool{piece.test()}; });
      return entry.pieces.empty();
    });
  }

  mpi::environment environment{mpi::threading::funneled};
  mpi::communicator world{MPI_COMM_WORLD, mpi::comm_duplicate};
  std::list<Sending> sending;
};

Processes::Processes() : threads_(usableCores()) {
  const Launch launch = howLaunched();
  remark_ = launch.remark;
  if (launch.offersMpi) {
    preferSharedMemory();
    mpi_ = std::make_unique<Mpi>();
  }
  count_ = mpi_ ? mpi_->world.size() : 1;
  if (count_ == 1) mpi_.reset();
  if (count_ < launch.processes) refuseUnjoined(launch);
  if (!mpi_) return;
  self_ = mpi_->world.rank();
  const int nodeCores = static_cast<int>(std::thread::hardware_concurrency());
  threads_ = std::clamp(nodeCores / processesOnThisNode(mpi_->world), 1, threads_);
}

Processes::~Processes() {
  // During an exception the environment aborts the whole job instead.
  if (!mpi_ || std::uncaught_exceptions() > 0) return;
  while (!mpi_->sending.empty()) mpi_->forgetWhatWasSent();
}

void Processes::send(int to, Bytes frame) {
  Mpi::Sending& entry = mpi_->sending.emplace_back(Mpi::Sending{std::move(frame), {}});
  std::string_view rest = entry.frame;
  do {
    const std::string_view piece = rest.substr(0, kPieceBytes);
    rest.remove_prefix(piece.size());
    entry.pieces.push_back(mpi_->world.isend(to, rest.empty() ? kLastPiece : kMoreFollows,
                                             piece.data(), static_cast<int>(piece.size())));
  } while (!rest.empty());
}

std::optional<Bytes> Processes::poll() {
  if (!mpi_) return std::nullopt;
  mpi_->forgetWhatWasSent();
  const auto first = mpi_->world.iprobe();
  if (!first) return std::nullopt;
  Bytes frame;
  for (mpi::status piece = *first;; piece = mpi_->world.probe(piece.source())) {
    const int size = *piece.count<char>();
    frame.resize(frame.size() + size);
    mpi_->world.recv(piece.source(), piece.tag(), &frame[frame.size() - size], size);
    if (piece.tag() == kLastPiece) return frame;
  }
}

}  // namespace rankscope::engine
