#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "decoding.hpp"
#include "notif/generator.hpp"

namespace hello::notif::testing {
namespace {

using Json = nlohmann::json;
using Leaves = std::map<std::string, std::string>;

/// Without a schema, XML cannot tell a number from text, nor a list of one from its item.
void collect_leaves(const Json& value, const std::string& path, Leaves& leaves) {
  if (value.is_array() && value.size() == 1) return collect_leaves(value[0], path, leaves);
  if (!value.is_structured()) {
    leaves[path] = value.is_string() ? value.get<std::string>() : value.dump();
    return;
  }
  for (const auto& item : value.items()) collect_leaves(item.value(), path + "/" + item.key(), leaves);
}

Leaves leaves_of(const Json& value) {
  Leaves leaves;
  collect_leaves(value, "", leaves);
  return leaves;
}

Json random_object(Random& random, int depth);

Json random_value(Random& random, int depth) {
  constexpr std::array kPieces = {"a",  "é",   "日本", "😀",   "<",    "&", "\"",
                                  "\\", "]]>", "x y",  "x\ny", "x\ty", "'"};
  switch (random.below(depth < 5 ? 6 : 4)) {
    case 0:
      return static_cast<std::int64_t>(random.next()) >> random.below(64);
    case 1:
      return random.below(2) == 0;
    case 2:
    case 3: {
      std::string text;
      for (auto n = random.below(30); n > 0; --n) text += kPieces[random.below(kPieces.size())];
      return text;
    }
    default:
      return random_object(random, depth + 1);
  }
}

Json random_object(Random& random, int depth) {
  Json object;
  for (auto members = 1 + random.below(4); members > 0; --members) {
    Json& member = object["n" + std::to_string(random.below(50))] = Json::array();
    for (auto items = 1 + random.below(2); items > 0; --items) member.push_back(random_value(random, depth));
    if (member.size() == 1) member = Json(member[0]);
  }
  return object;
}

std::string as_xml(const std::string& name, const Json& value) {
  std::string inside;
  if (value.is_structured()) {
    for (const auto& item : value.items())
      inside += as_xml(value.is_array() ? name : item.key(), item.value());
    if (value.is_array()) return inside;
  } else {
    const Leaves leaf = leaves_of(value);
    for (const char c : leaf.at("")) {
      inside += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
    }
  }
  return "<" + name + ">" + inside + "</" + name + ">";
}

TEST(Property, EveryEncodingGivesTheSameNotification) {
  Decoder decoder({.wanted = {.payload = true}});
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::string name = "event-" + std::to_string(seed);
    const std::string time =
        format_rfc3339(WallTime(std::chrono::microseconds(random.below(4'000'000'000'000'000))));
    const Json event = random_object(random, 0);
    const Json whole = {{"ietf-https-notif:notification", {{"eventTime", time}, {name, event}}}};
    const std::vector<std::uint8_t> cbor = Json::to_cbor(whole);
    std::string xml = xml_with(as_xml(name, event));
    xml.replace(xml.find(kTime), kTime.size(), time);

    for (const auto& [body, type] :
         {std::pair(whole.dump(2, ' ', seed % 2 == 0), kJson), std::pair(xml, kXml),
          std::pair(std::string(cbor.begin(), cbor.end()), kCbor)}) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::string(type.type.name()));
      decoder.decode(body, type);
      const Json record = Json::parse(decoder.record({.peer = "peer"}));
      ASSERT_EQ(record["event_time"], time);
      ASSERT_EQ(record["event"], name);
      ASSERT_EQ(leaves_of(record["payload"]), leaves_of(whole));
    }
  }
}

TEST(Property, ADamagedBodyIsRefusedInOneLineOrStoredAsValidJson) {
  Decoder decoder({.wanted = {.payload = true}});
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    const ContentType type{{kEncodings[round % 3]}};
    std::string body(Generator(type.type.encoding).next({}, 1));
    body.replace(random.below(body.size()), random.below(3), random.bytes(random.below(3)));
    const std::string message = refusal(body, type);
    ASSERT_EQ(message.find_first_of("\r\n"), std::string::npos) << message;
    if (message != "accepted") continue;
    ++accepted;
    decoder.decode(body, type);
    const std::string_view record = decoder.record({.peer = "peer"});
    ASSERT_TRUE(Json::accept(record) && record.find('\n') == std::string::npos) << record;
  }
  EXPECT_GT(accepted, 100);
}

TEST(Generator, GivesTheSameContentInEveryEncodingAndTheExactJsonSize) {
  std::vector<std::optional<std::size_t>> sizes = {std::nullopt, 7000};
  for (std::size_t size = Generator::kMinJsonSize; size < 560; size += size < 230 ? 1 : 7)
    sizes.emplace_back(size);
  const WallTime time = parse_rfc3339("2025-01-02T03:04:05.678901Z").value();

  for (const auto size : sizes) {
    std::array generators = {Generator(Encoding::kJson, size), Generator(Encoding::kXml, size),
                             Generator(Encoding::kCbor, size)};
    for (const std::uint64_t sequence : {0UL, 23UL, 24UL, 25UL, 256UL, UINT64_MAX}) {
      const std::string json(generators[0].next(time, sequence));
      const Leaves leaves = leaves_of(Json::parse(json));
      ASSERT_EQ(json.size(), size.value_or(json.size()));
      ASSERT_EQ(decoded(json, kJson).payload, json);
      ASSERT_EQ(decoded(json, kJson).event_time, format_rfc3339(time));
      ASSERT_EQ(leaves.at("/ietf-https-notif:notification/example-interfaces:statistics/sequence-number"),
                std::to_string(sequence));
      ASSERT_EQ(leaves_of(Json::parse(decoded(generators[1].next(time, sequence), kXml).payload)), leaves);
      ASSERT_EQ(leaves_of(Json::from_cbor(generators[2].next(time, sequence))), leaves);
    }
  }
  EXPECT_THROW(Generator(Encoding::kXml, Generator::kMinJsonSize - 1), UsageError);
}

}  // namespace
}  // namespace hello::notif::testing
