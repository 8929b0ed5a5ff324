// A recipe that goes through every phase of the engine, writes down what reaches it in which
// order, and misbehaves on request.
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <rankscope/plugin.hpp>
#include <stdexcept>
#include <thread>

namespace {

using namespace rankscope;

const Schema kRelay = declareTable({.name = "Relay", .columns = {{"event"}}});

class Relay final : public Analysis {
 public:
  explicit Relay(const Settings& settings) : options_(settings.options) {}

  /// Fails last, so that there is something to take back.
  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const std::string id = std::to_string(rank.info.rank);
    // The first rank ends last.
    if (id == "0") std::this_thread::sleep_for(std::chrono::milliseconds(options_.integer("nap")));
    out.toRoot(id);
    // A key that is a number goes to the process of that number.
    out.toOwner(std::to_string(rank.info.rank % 3), id);
    reach("map " + id, "", out);
  }

  void combine(const Gathered& gathered, WorkerEmitter& out) const override {
    const std::string heard = joined(gathered.messages);
    if (gathered.round == 0) out.toOwner("all", heard, 1);
    out.toRoot(heard);
    reach(fmt::format("combine {}", gathered.key), fmt::format(" {}{}", gathered.request, heard),
          out);
  }

  void revisit(const RankProfile& rank, std::string_view /*request*/,
               WorkerEmitter& out) const override {
    reach(fmt::format("revisit {}", rank.info.rank), "", out);
  }

  void reduce(Cluster& cluster) override {
    if (options_.flag("fill_disk")) {
      const rlimit room{2000, 2000};
      setrlimit(RLIMIT_FSIZE, &room);
    }
    cluster.combine("first");
    const std::string replies = joined(cluster.combine("second", 1));
    cluster.revisit(std::vector{4, 99, 1}, Part::StepTimes);
    reach("reduce", " " + joined(cluster.summaries()) + replies, cluster);
  }

 private:
  static std::string joined(std::span<const Message> messages) {
    std::string text = "(";
    for (const Message& message : messages) text += message.as<std::string>();
    return text + ")";
  }

  void reach(const std::string& place, const std::string& detail, Emitter& out) const {
    Table rows(kRelay);
    rows.add(place + detail);
    out.emit(std::move(rows));
    if (place == options_.text("throw_in")) throw std::runtime_error("broke in " + place);
    if (place == options_.text("die_in")) std::raise(SIGKILL);
  }

  Options options_;
};

const Registration<Relay> registration({
    .name = "relay",
    .summary = "The order of the engine's phases",
    .needs = Part::StepTimes,
    .options = {{"nap", OptionType::Integer, "Milliseconds that rank 0 takes", "20"},
                {"throw_in", OptionType::Text, "A place, as `map 4`"},
                {"die_in", OptionType::Text, "The place at which the process is killed"},
                {"fill_disk", OptionType::Flag, "Leave the root no room to write"}},
    .tables = {kRelay},
});

}  // namespace
