// The only code that calls MPI.
#include "engine/transport.hpp"

#include <mpi.h>

#include <exception>
#include <list>
#include <string_view>
#include <vector>

namespace rankscope::engine {
namespace {

// MPI counts in `int`, so a frame travels in pieces, the last under its own tag.
constexpr std::size_t kPieceBytes = std::size_t{1} << 30;
constexpr int kLastPiece = 0;
constexpr int kMoreFollows = 1;

class MpiTransport final : public Transport {
 public:
  ~MpiTransport() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (world_ == MPI_COMM_NULL || ended != 0) return;
    if (std::uncaught_exceptions() > 0) {
      if (startedMpi_) MPI_Abort(MPI_COMM_WORLD, -1);
    } else {
      while (!sending_.empty()) forgetWhatWasSent();
    }
    MPI_Comm_free(&world_);
    if (startedMpi_) MPI_Finalize();
  }

  bool isOpenMpi() const override {
#ifdef OPEN_MPI
    return true;
#else
    return false;
#endif
  }

  Place join() override {
    int started = 0;
    MPI_Initialized(&started);
    startedMpi_ = started == 0;
    int threading = 0;
    if (startedMpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    // A communicator of its own keeps the frames apart from an embedding program's messages.
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);

    Place place;
    MPI_Comm_rank(world_, &place.self);
    MPI_Comm_size(world_, &place.count);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &place.onThisNode);
    MPI_Comm_free(&node);
    return place;
  }

  void send(int to, std::string frame) override {
    Sending& entry = sending_.emplace_back(Sending{std::move(frame), {}});
    std::string_view rest = entry.frame;
    do {
      const std::string_view piece = rest.substr(0, kPieceBytes);
      rest.remove_prefix(piece.size());
      MPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, to,
                rest.empty() ? kLastPiece : kMoreFollows, world_, &entry.pieces.emplace_back());
    } while (!rest.empty());
  }

  std::optional<std::string> poll() override {
    forgetWhatWasSent();
    int arrived = 0;
    MPI_Status piece;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world_, &arrived, &piece);
    if (arrived == 0) return std::nullopt;
    for (std::string frame;; MPI_Probe(piece.MPI_SOURCE, MPI_ANY_TAG, world_, &piece)) {
      int size = 0;
      MPI_Get_count(&piece, MPI_BYTE, &size);
      frame.resize(frame.size() + size);
      MPI_Recv(&frame[frame.size() - size], size, MPI_BYTE, piece.MPI_SOURCE, piece.MPI_TAG, world_,
               MPI_STATUS_IGNORE);
      if (piece.MPI_TAG == kLastPiece) return frame;
    }
  }

 private:
  struct Sending {
    std::string frame;
    std::vector<MPI_Request> pieces;
  };

  void forgetWhatWasSent() {
    sending_.remove_if([](Sending& entry) {
      int done = 0;
      MPI_Testall(static_cast<int>(entry.pieces.size()), entry.pieces.data(), &done,
                  MPI_STATUSES_IGNORE);
      return done != 0;
    });
  }

  bool startedMpi_ = false;
  MPI_Comm world_ = MPI_COMM_NULL;
  std::list<Sending> sending_;
};

}  // namespace
}  // namespace rankscope::engine

rankscope::engine::Transport* rankscopeNewTransport() {
  return new rankscope::engine::MpiTransport;
}
