// The shards of a step run the same code side by side, each on its own ranks. What needs them all
// goes through the hub, in calls that every shard must make in the same order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "rankscope/message.hpp"

namespace rankscope::diagnosis {

/// It has no ranks of its own, unless it is the only shard.
inline constexpr int kHub = 0;

/// How a shard reaches the others.
class Post {
 public:
  virtual ~Post() = default;
  virtual void send(int shard, const Bytes& bytes) = 0;
  /// Waits for the hub's letter; on the hub, for one from each other shard, in their order.
  virtual std::vector<Bytes> receive() = 0;
};

/// Pointer-free rows that travel in one piece.
template <typename T>
struct Rows : std::vector<T> {
  void serialize(auto& archive) { archive(Block<T>(*this)); }
};

/// One shard's view of them all. Values come in the order of the shards, wherever those run.
class Shards {
 public:
  /// A step that is not cut: each call goes straight through.
  Shards() = default;
  Shards(int self, Post& post) : self_(self), post_(&post) {}

  bool isAlone() const { return post_ == nullptr; }
  bool isHub() const { return self_ == kHub; }
  int self() const { return self_; }

  /// Every shard's value on the hub, and none elsewhere. The others do not wait, so by itself it
  /// can only be the last call.
  template <typename T>
  std::vector<T> gather(T own) const {
    std::vector<T> all;
    if (!isHub()) {
      post_->send(kHub, pack(own));
      return all;
    }
    all.push_back(std::move(own));
    if (isAlone()) return all;
    for (Bytes& bytes : post_->receive()) all.push_back(unpack<T>(std::exchange(bytes, {})));
    return all;
  }

  /// The hub makes an answer for each shard of all their values.
  template <typename T>
  auto scatter(T own, const auto& answersTo) const {
    std::vector<T> all = gather(std::move(own));
    using Answer = typename decltype(answersTo(all))::value_type;
    if (!isHub()) return unpack<Answer>(post_->receive().front());
    std::vector<Answer> answers = answersTo(all);
    for (int shard = 1; shard < std::ssize(all); ++shard) post_->send(shard, pack(answers[shard]));
    return std::move(answers.front());
  }

  /// The same with one answer for all.
  template <typename T>
  auto reduce(T own, const auto& answerTo) const {
    std::vector<T> all = gather(std::move(own));
    using Answer = decltype(answerTo(all));
    if (!isHub()) return unpack<Answer>(post_->receive().front());
    Answer answer = answerTo(all);
    const Bytes bytes = isAlone() ? Bytes() : pack(answer);
    for (int shard = 1; shard < std::ssize(all); ++shard) post_->send(shard, bytes);
    return answer;
  }

  /// `add(total, more)` takes in one shard after another.
  template <typename T>
  T fold(T own, const auto& add) const {
    return reduce(std::move(own), [&](std::vector<T>& all) {
      for (auto more = all.begin() + 1; more != all.end(); ++more) add(all.front(), *more);
      return std::move(all.front());
    });
  }

  /// Row by row, for equally many on every shard.
  template <typename T>
  std::vector<T> foldRows(std::vector<T> own, const auto& combined) const {
    return fold(Rows<T>{std::move(own)}, [&](Rows<T>& total, const Rows<T>& more) {
      std::ranges::transform(total, more, total.begin(), combined);
    });
  }

  /// The same for some places in `values`, which all shards name alike.
  template <typename T>
  void foldAt(std::span<const std::int32_t> places, std::vector<T>& values,
              const auto& combined) const {
    if (places.empty()) return;
    std::vector<T> rows(places.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = values[places[i]];
    rows = foldRows(std::move(rows), combined);
    for (std::size_t i = 0; i < rows.size(); ++i) values[places[i]] = rows[i];
  }

  template <typename T>
  std::vector<T> concatenate(std::vector<T> own) const {
    return fold(Rows<T>{std::move(own)}, [](Rows<T>& total, const Rows<T>& more) {
      total.insert(total.end(), more.begin(), more.end());
    });
  }

  bool any(bool own) const {
    return fold(int{own}, [](int& total, int more) { total |= more; }) != 0;
  }

 private:
  int self_ = kHub;
  Post* post_ = nullptr;
};

}  // namespace rankscope::diagnosis

/// Else cereal would also see the vector in it.
template <typename Archive, typename T>
struct cereal::specialize<Archive, rankscope::diagnosis::Rows<T>,
                          cereal::specialization::member_serialize> {};
