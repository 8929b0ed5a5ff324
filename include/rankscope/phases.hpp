// The phases that `reduce` can start, with the types of all that they send. An analysis declares
// each as a member, so that every process knows it:
//
//   Channel<Sample> samples_{*this};
//   Combine<Sample, Count(Limit)> count_{samples_, countAbove};
//   Revisit<Names(Limit)> name_{*this, nameAbove};
//
//   map      samples_.send(key, sample, out);
//   reduce   for (const Count& count : count_.run(cluster, limit)) ...
//            for (const auto& [rank, names] : name_.run(cluster, ranks, Part::Kernels, limit)) ...
//
// `Count(Limit)` reads as a function: the root passes a `Limit`, and gets a `Count` from each task.
// The reply may be `void`, and there may be any number of arguments. message.hpp lists the types.
#pragma once

#include <cereal/types/tuple.hpp>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope {

/// All that was sent to one key, in the order of the ranks or keys that sent it. Never empty.
template <typename T>
class Received {
 public:
  explicit Received(const Gathered& gathered) : key_(gathered.key), messages_(gathered.messages) {}

  std::string_view key() const { return key_; }
  std::size_t size() const { return messages_.size(); }
  /// Unpacks it anew.
  T value(std::size_t i) const { return messages_[i].template as<T>(); }
  /// -1 if a `Combine` sent it.
  int rank(std::size_t i) const { return messages_[i].rank; }

 private:
  std::string_view key_;
  std::span<const Message> messages_;
};

namespace detail {

/// A phase's place among its like. Its requests begin with that, and with a serial number by which
/// a process unpacks each only once.
class Phase {
 public:
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

  static std::size_t placeIn(std::string_view request);

 protected:
  explicit Phase(std::size_t place) : place_(place) {}
  ~Phase() = default;

  template <typename... Arguments>
  Bytes requestOf(const Arguments&... arguments) const {
    return heading() + pack(std::tie(arguments...));
  }
  template <typename... Arguments>
  std::shared_ptr<const std::tuple<Arguments...>> argumentsIn(std::string_view request) const {
    using All = std::tuple<Arguments...>;
    return std::static_pointer_cast<const All>(unpackOnce(request, [](std::string_view bytes) {
      return std::shared_ptr<const void>(std::make_shared<All>(unpack<All>(bytes)));
    }));
  }

 private:
  Bytes heading() const;
  std::shared_ptr<const void> unpackOnce(
      std::string_view request, std::shared_ptr<const void> (*unpackAll)(std::string_view)) const;

  std::size_t place_;
  mutable std::size_t requestsMade_ = 0;
  mutable std::mutex mutex_;
  mutable std::size_t unpackedSerial_ = 0;
  mutable std::shared_ptr<const void> unpacked_;
};

/// Calls `work` and sends the root what it returns. Text travels as it is, without a copy.
template <typename Reply>
void sendReply(const auto& work, WorkerEmitter& out) {
  if constexpr (std::is_void_v<Reply>) {
    work();
  } else if constexpr (std::is_same_v<Reply, std::string>) {
    out.bytesToRoot(work());
  } else {
    out.toRoot(work());
  }
}

template <typename Reply>
Reply takeReply(Message& message) {
  Bytes bytes = std::move(message.bytes);
  if constexpr (std::is_same_v<Reply, std::string>) {
    return bytes;
  } else {
    return unpack<Reply>(bytes);
  }
}

/// What a channel is whatever its type: a round of the engine, and the phases that read it.
class Round {
 public:
  explicit Round(Analysis& analysis);
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;

  int number() const { return number_; }
  /// Returns the phase's place.
  std::size_t add(Analysis::Combiner phase);

 private:
  int number_;
  std::vector<Analysis::Combiner> phases_;
};

}  // namespace detail

/// Bulk on its way to the owners of keys, which keep it, on disk if need be. Keys are coarse (a
/// group, a step, a kernel type), since each is a task of its own.
template <typename T>
class Channel {
 public:
  explicit Channel(Analysis& analysis) : round_(analysis) {}

  /// A `Combine` may send only on channels that are declared after its own.
  void send(std::string_view key, const T& value, WorkerEmitter& out) const {
    out.toOwner(key, value, round_.number());
  }
  /// Those that were sent to so far, sorted as strings.
  std::vector<std::string> keys(const Cluster& cluster) const {
    return cluster.keys(round_.number());
  }

 private:
  template <typename, typename>
  friend class Combine;

  detail::Round round_;
};

template <typename T, typename Signature = void()>
class Combine;

/// Work that runs once for each key of a channel, on the key's owner. A channel may have several.
template <typename T, typename Reply, typename... Arguments>
class Combine<T, Reply(Arguments...)> : detail::Phase {
 public:
  using Work = std::function<Reply(const Received<T>&, const Arguments&..., WorkerEmitter&)>;

  Combine(Channel<T>& channel, Work work)
      : Phase(channel.round_.add(
            [this](const Gathered& gathered, WorkerEmitter& out) { perform(gathered, out); })),
        channel_(channel),
        work_(std::move(work)) {}

  std::vector<std::string> keys(const Cluster& cluster) const { return channel_.keys(cluster); }

  /// For chosen keys, in their order. Calls `take(key, reply)` as each reply arrives.
  void forKeys(Cluster& cluster, std::span<const std::string> chosen, const Arguments&... arguments,
               const auto& take) const {
    start(cluster, chosen, arguments...,
          [&](Message reply) { take(reply.key, detail::takeReply<Reply>(reply)); });
  }
  /// For all keys. Calls `take(reply)` as each arrives.
  void forEach(Cluster& cluster, const Arguments&... arguments, const auto& take) const {
    start(cluster, keys(cluster), arguments...,
          [&](Message reply) { take(detail::takeReply<Reply>(reply)); });
  }
  /// For all keys. Returns a vector of the replies, unless they are `void`.
  auto run(Cluster& cluster, const Arguments&... arguments) const {
    if constexpr (std::is_void_v<Reply>) {
      start(cluster, keys(cluster), arguments..., [](const Message& /*none*/) {});
    } else {
      std::vector<Reply> replies;
      forEach(cluster, arguments..., [&](Reply reply) { replies.push_back(std::move(reply)); });
      return replies;
    }
  }

 private:
  void start(Cluster& cluster, std::span<const std::string> chosen, const Arguments&... arguments,
             const std::function<void(Message)>& onReply) const {
    cluster.combine(chosen, requestOf(arguments...), channel_.round_.number(), onReply);
  }
  void perform(const Gathered& gathered, WorkerEmitter& out) const {
    const auto work = [&](const Arguments&... arguments) {
      return work_(Received<T>(gathered), arguments..., out);
    };
    detail::sendReply<Reply>(
        [&] { return std::apply(work, *argumentsIn<Arguments...>(gathered.request)); }, out);
  }

  const Channel<T>& channel_;
  Work work_;
};

template <typename Signature>
class Revisit;

/// Work that runs once for each chosen rank, which is read again for more parts.
template <typename Reply, typename... Arguments>
class Revisit<Reply(Arguments...)> : detail::Phase {
 public:
  using Work = std::function<Reply(const RankProfile&, const Arguments&..., WorkerEmitter&)>;

  Revisit(Analysis& analysis, Work work)
      : Phase(analysis.addRevisitor([this](const RankProfile& rank, std::string_view request,
                                           WorkerEmitter& out) { perform(rank, request, out); })),
        work_(std::move(work)) {}

  /// Returns a map of the replies by rank, unless they are `void`. A rank that fails has none.
  auto run(Cluster& cluster, std::span<const int> ranks, Parts parts,
           const Arguments&... arguments) const {
    std::vector<Message> messages = cluster.revisit(ranks, parts, requestOf(arguments...));
    if constexpr (!std::is_void_v<Reply>) {
      std::map<int, Reply> replies;
      for (Message& reply : messages) replies.emplace(reply.rank, detail::takeReply<Reply>(reply));
      return replies;
    }
  }

 private:
  void perform(const RankProfile& rank, std::string_view request, WorkerEmitter& out) const {
    const auto work = [&](const Arguments&... arguments) { return work_(rank, arguments..., out); };
    detail::sendReply<Reply>([&] { return std::apply(work, *argumentsIn<Arguments...>(request)); },
                             out);
  }

  Work work_;
};

}  // namespace rankscope
