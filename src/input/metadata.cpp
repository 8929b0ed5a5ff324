#include "input/metadata.hpp"

#include <algorithm>

#include "input/info_files.hpp"
#include "input/input_file.hpp"
#include "input/json_file.hpp"
#include "input/table_scan.hpp"
#include "rankscope/communication.hpp"
#include "support/json_writer.hpp"

namespace rankscope::input {
namespace {

constexpr std::string_view kGroups = "parallel_group_info";
constexpr std::string_view kSizes = "distributed_args";
constexpr std::string_view kEnvironment = "ENV_VARIABLES";

GroupInfo groupFrom(std::string_view id, const JsonValue& entry, const std::string& path) {
  GroupInfo group{.id = std::string(id),
                  .hash = groupHash(id),
                  .role = textOf(findMember(entry, "group_name")),
                  .ownPosition = asIndex(integerOf(findMember(entry, "group_rank")))};
  const std::span ranks = elementsOf(memberOf(entry, "global_ranks"));
  group.ranks.reserve(ranks.size());
  for (const JsonValue& value : ranks) {
    // Every rank lists the whole job, so this runs ranks times ranks times.
    const auto rank = asIndex(value.IsInt() ? value.GetInt() : integerOf(&value).value_or(-1));
    if (!rank) {
      throwDamaged(path, tr("group {:.80} has a member that is no rank",
                            "通信域 {:.80} 的成员不是有效的 rank", id));
    }
    group.ranks.push_back(*rank);
  }
  return group;
}

ParallelSizes sizesFrom(const JsonValue& arguments) {
  const auto size = [&](std::string_view key) {
    return asIndex(integerOf(findMember(arguments, key))).value_or(0);
  };
  JsonWriter json;
  json.beginObject();
  for (const auto& [name, value] : membersOf(arguments)) {
    const std::string_view key = stringIn(name);
    if (key == "rank") continue;
    json.anyKey(key);
    // A script that divides gets `2.0`, and MindStudio Insight takes only integers.
    const auto whole = key.ends_with("_size") ? integerOf(&value) : std::nullopt;
    whole ? json.value(*whole) : json.value(JsonWriter::Raw{jsonOf(value)});
  }
  return {.tensor = size("tensor_model_parallel_size"),
          .pipeline = size("pipeline_model_parallel_size"),
          .data = size("data_parallel_size"),
          .context = size("context_parallel_size"),
          .expert = size("expert_model_parallel_size"),
          .world = size("world_size"),
          .json = json.endObject().text()};
}

void addKey(Metadata& metadata, std::string_view key, const JsonValue& value,
            const std::string& path) {
  const bool isObject = value.IsObject();
  if (isObject && key == kGroups) {
    for (const auto& [id, entry] : membersOf(value)) {
      if (entry.IsObject()) metadata.groups.push_back(groupFrom(stringIn(id), entry, path));
    }
  } else if (isObject && key == kSizes) {
    metadata.parallel = sizesFrom(value);
  } else if (isObject && key == kEnvironment) {
    for (const auto& [name, setting] : membersOf(value)) {
      metadata.environment.emplace_back(stringIn(name), textOf(&setting));
    }
  } else {
    metadata.other.emplace_back(key, jsonOf(value));
  }
}

bool hasKey(const Metadata& metadata, std::string_view key) {
  if (key == kGroups) return !metadata.groups.empty();
  if (key == kSizes) return metadata.parallel.has_value();
  if (key == kEnvironment) return !metadata.environment.empty();
  return std::ranges::any_of(metadata.other, [&](const auto& entry) { return entry.first == key; });
}

}  // namespace

Metadata readMetadataFile(const std::string& path) {
  Metadata metadata;
  for (const auto& [key, value] : membersOf(readJsonObject(path)))
    addKey(metadata, stringIn(key), value, path);
  return metadata;
}

void completeMetadata(const sqlite::Database& profilerDb, Metadata& metadata) {
  if (!hasColumn(profilerDb, "META_DATA", "value")) return;
  // Names first: the value that lists a large job's groups is not worth loading twice.
  std::vector<std::pair<std::int64_t, std::string>> lacking;
  scanTable(profilerDb, "META_DATA", {"rowid", "name"}, [&](ScannedRow row) {
    const std::string_view key = row[1].text();
    if (!key.starts_with("SCHEMA_VERSION") && !hasKey(metadata, key)) {
      lacking.emplace_back(row[0].integer(), key);
    }
  });
  for (const auto& [rowId, key] : lacking) {
    auto query = profilerDb.prepare("SELECT value FROM META_DATA WHERE rowid = ?");
    if (query.bind(0, rowId).next())
      completeMetadata(key, query[0].text(), profilerDb.path(), metadata);
  }
}

void completeMetadata(std::string_view key, std::string_view text, const std::string& path,
                      Metadata& metadata) {
  if (hasKey(metadata, key)) return;
  if (const JsonValue* value = parseJson(text, path)) {
    addKey(metadata, key, *value, path);
  } else {
    metadata.other.emplace_back(key, JsonWriter().value(text).text());
  }
}

std::optional<int> readRankFromMetadata(const std::string& path) {
  for (const GroupInfo& group : readMetadataFile(path).groups) {
    if (group.ownPosition && std::cmp_less(*group.ownPosition, group.ranks.size())) {
      return group.ranks[*group.ownPosition];
    }
  }
  return asIndex(integerOf(findMember(memberOf(readJsonObject(path), kSizes), "rank")));
}

}  // namespace rankscope::input
