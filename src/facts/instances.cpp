#include "rankscope/instances.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "rankscope/matching.hpp"

namespace rankscope {
namespace {

/// A key is held whole: 10,000 ranks of 13,000 ops make 100 MB of each. The number is fixed, since
/// the order of the results must not follow the number of processes.
constexpr std::size_t kKeys = 128;
constexpr std::string_view kCollectiveKey = "collectives";
constexpr std::string_view kTransferKey = "transfers";

/// What matching does not need. Its three texts follow each other in `Piece::text`.
struct Details {
  StepId step;
  std::int64_t count;
  std::uint32_t textStart;
  std::uint32_t nameLength;
  std::uint32_t typeLength;
  std::uint32_t dataTypeLength;
};

/// One rank's collectives, or its transfers, in one group.
struct Piece {
  int rank = 0;
  std::string group{};
  std::string groupId{};
  int position = 0;    ///< in the group's rank list
  int listedSize = 0;  ///< of that list; 0 if the metadata has none with this rank
  std::vector<TimedOp> ops{};
  std::vector<Details> details{};
  std::vector<Ends> ends{};  ///< of transfers
  std::string text{};

  void add(const CommOp& op, std::uint64_t name) {
    const auto length = [](std::string_view part) {
      return static_cast<std::uint32_t>(part.size());
    };
    ops.push_back({op.span, name, op.kind});
    details.push_back({op.step, op.count, length(text), length(op.name.view()),
                       length(op.type.view()), length(op.dataType.view())});
    text.append(op.name.view()).append(op.type.view()).append(op.dataType.view());
  }

  Participant participant(std::size_t op) const {
    const Details& own = details[op];
    const std::string_view texts = std::string_view(text).substr(own.textStart);
    return {rank,
            ops[op].span,
            own.step,
            own.count,
            texts.substr(0, own.nameLength),
            texts.substr(own.nameLength, own.typeLength),
            texts.substr(own.nameLength + own.typeLength, own.dataTypeLength)};
  }

  void serialize(auto& archive) {
    archive(rank, group, groupId, position, listedSize, Block(ops), Block(details), Block(ends),
            text);
  }
};

}  // namespace

struct RankOps {
  std::vector<Piece> pieces;

  void serialize(auto& archive) { archive(pieces); }
};

namespace {

Piece emptyPiece(const RankProfile& rank, const CommOp& op) {
  Piece piece{rank.info.rank, std::string(op.group.view()), std::string(op.groupId.view())};
  if (const GroupInfo* listed = rank.metadata.groupByHash(piece.group)) {
    const auto own = std::ranges::find(listed->ranks, rank.info.rank);
    if (own == listed->ranks.end()) return piece;
    piece.position = static_cast<int>(own - listed->ranks.begin());
    piece.listedSize = static_cast<int>(listed->ranks.size());
  }
  return piece;
}

/// One rank's ops on their way to the keys of one kind.
class Outbox {
 public:
  explicit Outbox(const RankProfile& rank) : rank_(rank) {}

  Piece& pieceFor(const CommOp& op) {
    const auto [place, isNew] = places_.try_emplace(op.group);
    auto& [key, index] = place->second;
    if (isNew) {
      key = nameKey(op.group.view()) % kKeys;
      index = ops_[key].pieces.size();
      ops_[key].pieces.push_back(emptyPiece(rank_, op));
    }
    return ops_[key].pieces[index];
  }

  void send(std::string_view kind, const Channel<RankOps>& channel, WorkerEmitter& out) const {
    for (const auto& [key, ops] : ops_) channel.send(fmt::format("{} {}", kind, key), ops, out);
  }

 private:
  const RankProfile& rank_;
  std::map<std::size_t, RankOps> ops_;
  std::unordered_map<Symbol, std::pair<std::size_t, std::size_t>> places_;  ///< by group
};

/// `pieces` in pipeline order, with a null for each member that is absent, so that those on either
/// side of it are not taken for neighbours. In rank order unless all agree on the group's list.
std::vector<const Piece*> seated(const std::vector<const Piece*>& pieces) {
  std::vector<const Piece*> seats(pieces.front()->listedSize);
  for (const Piece* piece : pieces) {
    if (seats.empty() || piece->listedSize != std::ssize(seats) || seats[piece->position]) {
      return pieces;
    }
    seats[piece->position] = piece;
  }
  return seats;
}

class GroupVisitor {
 public:
  GroupVisitor(const std::vector<const Piece*>& pieces,
               const std::function<void(const Instance&)>& visit)
      : pieces_(pieces), visit_(visit) {}

  void visitCollectives() {
    std::vector<Member> members;
    members.reserve(pieces_.size());
    for (const Piece* piece : pieces_) members.push_back({piece->ops});
    for (const std::vector<OpRef>& refs : matchCollectives(members)) {
      visit(pieces_, refs, /*isTransfer=*/false);
    }
  }

  void visitTransfers() {
    const std::vector<const Piece*> seats = seated(pieces_);
    std::vector<Member> stages(seats.size());
    std::vector<std::vector<std::vector<OpRef>>> ends(seats.size());  // by seat and op
    for (std::uint32_t seat = 0; seat < seats.size(); ++seat) {
      if (seats[seat] == nullptr) continue;
      stages[seat] = {.ops = seats[seat]->ops, .ends = seats[seat]->ends};
      for (std::uint32_t op = 0; op < stages[seat].ops.size(); ++op)
        ends[seat].push_back({{seat, op}});
    }
    for (const auto& [first, second] : matchTransfers(stages)) {
      ends[first.member][first.op].push_back(second);
      ends[second.member][second.op].push_back(first);
    }
    for (const auto& ofSeat : ends) {
      for (const std::vector<OpRef>& refs : ofSeat) visit(seats, refs, /*isTransfer=*/true);
    }
  }

 private:
  void visit(const std::vector<const Piece*>& seats, std::span<const OpRef> refs, bool isTransfer) {
    participants_.clear();
    for (const OpRef ref : refs) participants_.push_back(seats[ref.member]->participant(ref.op));
    visit_({pieces_.front()->group, pieces_.front()->groupId, isTransfer, participants_});
  }

  const std::vector<const Piece*>& pieces_;
  const std::function<void(const Instance&)>& visit_;
  std::vector<Participant> participants_;
};

}  // namespace

const Participant& Instance::shortest() const {
  return *std::ranges::min_element(
      participants, {}, [](const Participant& p) { return std::pair(p.duration(), p.rank); });
}

const Participant& Instance::longest() const {
  return *std::ranges::min_element(
      participants, {}, [](const Participant& p) { return std::pair(-p.duration(), p.rank); });
}

void sendCollectives(const RankProfile& rank, Match match, const Channel<RankOps>& channel,
                     WorkerEmitter& out) {
  Outbox outbox(rank);
  for (const CommOp& op : rank.commOps) {
    if (isPointToPoint(op.kind)) continue;
    const std::uint64_t name = nameKey(op.name.view());
    outbox.pieceFor(op).add(op, match == Match::WithinStep ? name + op.step : name);
  }
  outbox.send(kCollectiveKey, channel, out);
}

void sendTransfers(const RankProfile& rank, const Channel<RankOps>& channel, WorkerEmitter& out) {
  const std::vector<Ends> ends = endsOf(rank);
  Outbox outbox(rank);
  for (std::size_t row = 0; row < ends.size(); ++row) {
    const CommOp& op = rank.commOps[row];
    if (!isPointToPoint(op.kind)) continue;
    Piece& piece = outbox.pieceFor(op);
    piece.add(op, nameKey(op.name.view()));
    piece.ends.push_back(ends[row]);
  }
  outbox.send(kTransferKey, channel, out);
}

void forEachInstance(const Received<RankOps>& received,
                     const std::function<void(const Instance&)>& visit) {
  std::vector<RankOps> byRank;
  byRank.reserve(received.size());
  std::map<std::string_view, std::vector<const Piece*>> byGroup;
  for (std::size_t i = 0; i < received.size(); ++i) {
    for (const Piece& piece : byRank.emplace_back(received.value(i)).pieces) {
      byGroup[piece.group].push_back(&piece);
    }
  }
  for (const auto& group : byGroup) {
    GroupVisitor visitor(group.second, visit);
    if (received.key().starts_with(kTransferKey)) {
      visitor.visitTransfers();
    } else {
      visitor.visitCollectives();
    }
  }
}

std::vector<std::string> groupsOf(const RankProfile& rank) {
  if (rank.commOps.empty()) return {};
  std::set<std::string_view> groups;
  for (const CommOp& op : rank.commOps) groups.insert(op.group.view());
  for (const GroupInfo& listed : rank.metadata.groups) groups.insert(listed.hash);
  return {groups.begin(), groups.end()};
}

void GroupSizes::count(const std::vector<std::string>& groups) {
  for (const std::string& group : groups) ++sizes_[group];
}

bool GroupSizes::isWhole(const Instance& instance) const {
  const auto found = sizes_.find(instance.group);
  const std::size_t members = found == sizes_.end() ? 0 : found->second;
  return instance.participants.size() >=
         (instance.isTransfer ? std::min<std::size_t>(members, 2) : members);
}

}  // namespace rankscope
