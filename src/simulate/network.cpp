#include "simulate/network.hpp"

#include <algorithm>
#include <set>

namespace rankscope::simulation {
namespace {

struct LinkModel {
  double bytesPerNs;
  double latencyNs;
};
constexpr LinkModel kHccs{19.5, 1'100};
constexpr LinkModel kRdma{23, 9'000};
constexpr double kTransferNoise = 0.015;
constexpr double kTailScale = 0.15;
constexpr double kLongestTail = 1.5;

/// The positions of the group's members that share a host with the one at `position`.
struct Neighbours {
  int first;
  int end;

  Neighbours(const Group& group, int position) : first(position), end(position + 1) {
    const int host = hostOf(group.member(position));
    while (first > 0 && hostOf(group.member(first - 1)) == host) --first;
    while (end < group.size && hostOf(group.member(end)) == host) ++end;
  }
  int size() const { return end - first; }
};

/// The position of the member on the next host to which the one at `position` sends.
int nextInRing(const Group& group, const Neighbours& here, int position) {
  const Neighbours next(group, here.end % group.size);
  return next.first + (position - here.first) % next.size();
}

class Planner {
 public:
  Planner(const Job& job, const Place& place, const Communicate& op,
          std::vector<Transfer>& transfers)
      : job_(job),
        place_(place),
        op_(op),
        group_(job.layout().groupOf(place.rank, op.role)),
        position_(group_.positionOf(place.rank)),
        noise_(job.noise(Source::Transfer, place.rank, place.step, place.position)),
        tails_(job.noise(Source::Tail, place.rank, place.step, place.position)),
        transfers_(transfers) {}

  void exchange() {
    for (const Leg& leg : op_.legs) {
      const int peer = group_.member((position_ + leg.direction() + group_.size) % group_.size);
      add(peer, op_.bytesPerToken * job_.tokens(place_.rank, place_.step, leg.microbatch));
      transfers_.back().driven = leg.sends == transfers_.back().remote;
    }
  }

  /// Everybody sends to everybody, and a device's RDMA transfers share its one port.
  void allToAll() {
    const int microbatch = job_.instructionAt(place_).microbatch;
    const double share = 1.0 * bytesOf(job_, place_, op_) / group_.size;
    const int remotePeers = group_.size - Neighbours(group_, position_).size();
    for (const int peer : group_.members()) {
      if (peer == place_.rank) continue;
      const double bytes = share * job_.expertLoad(peer, place_.step, microbatch);
      add(peer, static_cast<std::int64_t>(bytes) / op_.bytesPerToken * op_.bytesPerToken,
          remotePeers);
    }
  }

  /// Each rank deals with its share of the tensor among the members on its host, then passes that
  /// share round a ring of its counterparts on the other hosts.
  void meshThenRing() {
    const Neighbours here(group_, position_);
    const std::int64_t share = bytesOf(job_, place_, op_) / here.size();
    for (int position = here.first; position < here.end; ++position) {
      if (position != position_) add(group_.member(position), share);
    }
    if (here.size() == group_.size) return;
    add(group_.member(nextInRing(group_, here, position_)),
        share - share * here.size() / group_.size);
  }

 private:
  void add(int peer, std::int64_t bytes, int sharingPort = 1) {
    constexpr std::int64_t kLeastBytes = 4;
    Transfer transfer{.peer = peer,
                      .bytes = std::max(bytes, kLeastBytes),
                      .rounds = op_.kind == OpKind::AllReduce ? 2 : 1,
                      .remote = hostOf(peer) != hostOf(place_.rank)};
    const LinkModel& link = transfer.remote ? kRdma : kHccs;
    const double quality =
        job_.noise(Source::Link, place_.rank, peer).around1(job_.scenario().linkSpread);
    const double bytesPerNs = link.bytesPerNs * quality / (transfer.remote ? sharingPort : 1);
    transfer.duration =
        static_cast<Ns>(transfer.rounds * (link.latencyNs + transfer.bytes / bytesPerNs) *
                        noise_.around1(kTransferNoise) *
                        tails_.heavyTail(job_.scenario().tail, kTailScale, kLongestTail));
    transfers_.push_back(transfer);
  }

  const Job& job_;
  const Place& place_;
  const Communicate& op_;
  Group group_;
  int position_;
  Noise noise_;
  Noise tails_;
  std::vector<Transfer>& transfers_;
};

}  // namespace

std::int64_t bytesOf(const Job& job, const Place& place, const Communicate& op) {
  const int microbatch =
      op.legs.empty() ? job.instructionAt(place).microbatch : op.legs.front().microbatch;
  return op.fixedBytes + op.bytesPerToken * job.tokens(place.rank, place.step, microbatch);
}

void planTransfers(const Job& job, const Place& place, const Communicate& op,
                   std::vector<Transfer>& transfers) {
  transfers.clear();
  Planner planner(job, place, op, transfers);
  if (usesRing(op)) {
    planner.meshThenRing();
  } else if (op.legs.empty()) {
    planner.allToAll();
  } else {
    planner.exchange();
  }
}

bool usesRing(const Communicate& op) {
  return op.legs.empty() && op.kind != OpKind::AllToAll;
}

std::vector<int> ringOf(const Group& group, int rank) {
  std::vector<int> ring;
  int position = group.positionOf(rank);
  do {
    ring.push_back(group.member(position));
    position = nextInRing(group, Neighbours(group, position), position);
  } while (hostOf(group.member(position)) != hostOf(rank));
  return ring;
}

std::vector<BulkTransfer> bulkTransfers(const Job& job, int rank, int step) {
  constexpr std::int64_t kLeastBytes = 100'000;
  std::vector<BulkTransfer> bulk;
  std::vector<Transfer> transfers;
  const int length = static_cast<int>(job.instructionsOf(rank).size());
  for (Place place{rank, step, 0}; place.position < length; ++place.position) {
    const auto* op = std::get_if<Communicate>(&job.instructionAt(place).action);
    if (op == nullptr || op->role == Role::World) continue;
    planTransfers(job, place, *op, transfers);
    for (const Transfer& transfer : transfers) {
      if (transfer.driven && transfer.bytes >= kLeastBytes)
        bulk.push_back({place, transfer.peer, transfer.duration, op->isListed()});
    }
  }
  return bulk;
}

std::vector<RankPair> bulkLinks(const Job& job) {
  std::set<RankPair> links;
  for (int rank = 0; rank < job.layout().ranks(); ++rank) {
    for (const BulkTransfer& transfer : bulkTransfers(job, rank, 0)) {
      if (transfer.listed) links.insert(std::minmax(rank, transfer.peer));
    }
  }
  return {links.begin(), links.end()};
}

}  // namespace rankscope::simulation
