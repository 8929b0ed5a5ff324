#include "input/events/trace_stream.hpp"

#include <atomic>
#include <deque>
#include <forward_list>
#include <future>
#include <utility>
#include <vector>

#include "input/events/trace_handler.hpp"
#include "input/events/trace_pieces.hpp"
#include "input/events/trace_text.hpp"
#include "input/input_file.hpp"
#include "input/microseconds.hpp"
#include "rankscope/strings.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::input::events {
namespace {

/// `TraceText` as a stream that RapidJSON parses in place.
struct InPlaceStream {
  using Ch = char;

  explicit InPlaceStream(TraceText& source) : text(&source), next(source.begin()) {}
  // The parser copies its stream there and back for each token. Copying more than it needs stalls
  // the processor on the stores just made, and halves the speed.
  InPlaceStream(const InPlaceStream& other) : text(other.text), next(other.next) {}
  InPlaceStream& operator=(const InPlaceStream& other) {
    if (this != &other) next = other.next;
    return *this;
  }

  char Peek() const { return *next != '\0' ? *next : text->readOn(next); }
  char Take() { return *next++; }
  std::size_t Tell() const { return text->offsetOf(next); }

  char* PutBegin() { return unescaped = next; }
  void Put(char byte) { *unescaped++ = byte; }
  std::size_t PutEnd(const char* begin) const { return unescaped - begin; }

  TraceText* text;
  char* unescaped = nullptr;
  char* next;
};

}  // namespace
}  // namespace rankscope::input::events

/// Parsing numbers in place depends on it.
template <>
struct rapidjson::StreamTraits<rankscope::input::events::InPlaceStream> {
  static constexpr int copyOptimization = 1;
};

namespace rankscope::input::events {
namespace {

using Visit = std::function<void(const TraceEvent&)>;

/// Visits the events that end after byte `done`, holding one at a time.
void streamEvents(const std::string& path, bool force, std::size_t done, const Visit& visit) {
  struct Sink {
    InPlaceStream stream;
    std::size_t done;
    const Visit& visit;

    void take(const TraceEvent& event) const {
      if (stream.Tell() > done) visit(event);
    }
    void release() { stream.next = stream.text->slide(stream.next); }
  };
  TraceText text(path, force);
  Sink sink{InPlaceStream(text), done, visit};
  InPlaceStream& stream = sink.stream;
  EventHandler handler(path, sink);
  const bool isWhole = handler.parse(stream);
  const bool isAtEnd = stream.Peek() == '\0' && text.endsAt(stream.next);
  if (!isWhole || !isAtEnd) {
    throwDamaged(path, isAtEnd ? tr("the JSON is cut off", "JSON 不完整")
                               : tr("the JSON is malformed at byte {}",
                                    "JSON 在第 {} 字节处格式错误", stream.Tell()));
  }
  if (!handler.foundEvents()) {
    throwDamaged(path, tr("it holds no list of trace events", "其中没有 trace 事件列表"));
  }
}

/// The events of a piece, kept until their turn comes.
class Batch {
 public:
  explicit Batch(TracePiece piece) : piece_(std::move(piece)) {}

  bool parse(const std::string& path) {
    values_.reserve(piece_.text.size() / 16);
    rapidjson::InsituStringStream stream(piece_.text.data());
    return EventHandler(path, *this).parse(stream) && stream.Tell() == piece_.text.size();
  }
  void take(const TraceEvent& event) {
    event.forEachField([&](Field field, std::string_view text) {
      if (field == Field::InputShapes || field == Field::InputTypes)
        text = lists_.emplace_front(text);
      values_.push_back({text.data(), static_cast<std::uint32_t>(text.size()), field, false});
    });
    if (!values_.empty()) values_.back().endsEvent = true;
  }
  void release() {}

  /// Returns the byte of the file up to which events were visited.
  std::size_t replay(const Visit& visit) const {
    TraceEvent event;
    for (const Value& value : values_) {
      event.set(value.field, {value.text, value.size});
      if (!value.endsEvent) continue;
      visit(event);
      event.clear();
    }
    return piece_.end;
  }

 private:
  struct Value {
    const char* text;
    std::uint32_t size;
    Field field;
    bool endsEvent;
  };

  TracePiece piece_;
  std::vector<Value> values_;
  std::forward_list<std::string> lists_;  ///< the handler reuses their text
};

/// Threads for parsing, out of the cores that other traces leave.
class Parsers {
 public:
  Parsers() { ++traces_; }
  Parsers(const Parsers&) = delete;
  Parsers& operator=(const Parsers&) = delete;
  ~Parsers() { --traces_; }

  /// How many pieces to parse ahead of the one that is visited.
  std::size_t lead() const { return cores_ >= 2 * traces_ ? 2 * kThreads : 0; }

  template <typename Work>
  auto start(Work work) {
    if (lead() == 0) return std::async(std::launch::deferred, work);
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(work);
    auto result = task->get_future();
    if (!pool_) pool_.emplace(std::min(kThreads, cores_));
    pool_->post([task] { (*task)(); });
    return result;
  }

 private:
  /// More would wait for the one thread that visits.
  static constexpr int kThreads = 4;
  static inline std::atomic<int> traces_ = 0;

  int cores_ = usableCores();
  std::optional<ThreadPool> pool_;
};

/// Returns the byte up to which events were visited, if a piece could not be had or parsed.
std::optional<std::size_t> visitPieces(const std::string& path,
                                       std::span<const std::string_view> telltales,
                                       const Visit& visit) {
  const TracePieces pieces(path);
  if (pieces.count() == 0) return 0;
  const auto parse = [&](std::size_t index) -> std::optional<Batch> {
    std::optional<TracePiece> piece = pieces.read(index);
    if (!piece) return std::nullopt;
    // The last tells whether the file is cut off.
    const bool isWanted =
        telltales.empty() || index + 1 == pieces.count() || piece->holdsAny(telltales);
    Batch batch(std::move(*piece));
    if (isWanted && !batch.parse(path)) return std::nullopt;
    return batch;
  };
  Parsers parsers;
  std::deque<std::future<std::optional<Batch>>> started;
  std::size_t done = 0;
  for (std::size_t next = 0; next < pieces.count() || !started.empty(); started.pop_front()) {
    while (next < pieces.count() && started.size() <= parsers.lead())
      started.push_back(parsers.start(std::bind_front(parse, next++)));
    const std::optional<Batch> batch = started.front().get();
    if (!batch) return done;
    done = batch->replay(visit);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> TraceEvent::integer(Field field) const {
  if (!has(field)) return std::nullopt;
  std::string_view text = (*this)[field];
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parseInteger(text);
}

std::optional<Ns> TraceEvent::time(Field field) const {
  return parseMicroseconds((*this)[field]);
}

void forEachTraceEvent(const std::string& path, bool force,
                       std::span<const std::string_view> telltales, const Visit& visit) {
  if (const auto done = visitPieces(path, telltales, visit))
    streamEvents(path, force, *done, visit);
}

}  // namespace rankscope::input::events
