#include "recipes/communication/instances.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "rankscope/matching.hpp"

namespace rankscope::recipes {
namespace {

/// Fixed, since the order of the results must not follow the number of processes.
constexpr std::size_t kKeys = 16;

/// What matching does not need. Its three texts follow each other in `Piece::text`.
struct Details {
  StepId step;
  std::int64_t count;
  std::uint32_t textStart;
  std::uint32_t nameLength;
  std::uint32_t typeLength;
  std::uint32_t dataTypeLength;
};

/// Those ops of one rank in one group that go to one key.
struct Piece {
  int rank = 0;
  std::string group{};
  std::string groupId{};
  int position = 0;    ///< in the group's rank list
  int listedSize = 0;  ///< of that list; 0 if the metadata has none with this rank
  std::vector<TimedOp> ops{};
  std::vector<Details> details{};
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
    archive(rank, group, groupId, position, listedSize, Block(ops), Block(details), text);
  }
};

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

std::vector<Member> membersOf(const std::vector<const Piece*>& pieces) {
  std::vector<Member> members(pieces.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i] != nullptr) members[i].ops = pieces[i]->ops;
  }
  return members;
}

class GroupVisitor {
 public:
  GroupVisitor(const std::vector<const Piece*>& pieces,
               const std::function<void(const Instance&)>& visit)
      : pieces_(pieces), visit_(visit) {}

  void visitCollectives() {
    for (const std::vector<OpRef>& refs : matchCollectives(membersOf(pieces_))) {
      visit(pieces_, refs, /*isTransfer=*/false);
    }
  }

  void visitTransfers() {
    const auto hasTransfers = [](const Piece* piece) {
      return std::ranges::any_of(piece->ops, isPointToPoint, &TimedOp::kind);
    };
    if (std::ranges::none_of(pieces_, hasTransfers)) return;
    const std::vector<const Piece*> seats = seated(pieces_);
    const std::vector<Member> members = membersOf(seats);

    std::vector<std::vector<std::vector<OpRef>>> ends(members.size());  // by member and op
    for (std::uint32_t member = 0; member < members.size(); ++member) {
      for (std::uint32_t op = 0; op < members[member].ops.size(); ++op) {
        std::vector<OpRef>& refs = ends[member].emplace_back();
        if (isPointToPoint(members[member].ops[op].kind)) refs.push_back({member, op});
      }
    }
    for (const auto& [first, second] : matchTransfers(members)) {
      ends[first.member][first.op].push_back(second);
      ends[second.member][second.op].push_back(first);
    }
    for (const auto& ofMember : ends) {
      for (const std::vector<OpRef>& refs : ofMember) {
        if (!refs.empty()) visit(seats, refs, /*isTransfer=*/true);
      }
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

void sendOps(const RankProfile& rank, Scope scope, WorkerEmitter& out) {
  std::array<std::vector<Piece>, kKeys> pieces;
  std::array<std::unordered_map<Symbol, std::size_t>, kKeys> pieceOfGroup;
  for (const CommOp& op : rank.commOps) {
    const bool isTransfer = isPointToPoint(op.kind);
    if (isTransfer && !scope.withTransfers) continue;
    const std::uint64_t name = nameKey(op.name.view());
    // The ends of a transfer differ in name, so a group's transfers stay together.
    const std::size_t key = (isTransfer ? nameKey(op.group.view()) : name) % kKeys;
    const auto [piece, isNew] = pieceOfGroup[key].try_emplace(op.group, pieces[key].size());
    if (isNew) pieces[key].push_back(emptyPiece(rank, op));
    pieces[key][piece->second].add(op, scope.byStep ? name + op.step : name);
  }
  for (std::size_t key = 0; key < kKeys; ++key) {
    if (!pieces[key].empty()) out.toOwner(std::to_string(key), pieces[key]);
  }
}

void forEachInstance(const Gathered& gathered, const std::function<void(const Instance&)>& visit) {
  std::vector<std::vector<Piece>> byRank;
  byRank.reserve(gathered.messages.size());
  std::map<std::string_view, std::vector<const Piece*>> byGroup;
  for (const Message& message : gathered.messages) {
    for (const Piece& piece : byRank.emplace_back(message.as<std::vector<Piece>>())) {
      byGroup[piece.group].push_back(&piece);
    }
  }
  for (const auto& group : byGroup) {
    GroupVisitor visitor(group.second, visit);
    visitor.visitCollectives();
    visitor.visitTransfers();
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

}  // namespace rankscope::recipes
