#include "notif/subscription.hpp"

#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "notif/envelope.hpp"

namespace hello::notif {
namespace {

using Tree = nlohmann::ordered_json;

constexpr std::size_t kLargestAnnouncement = 64 * kKiB;

/// An announcement's member, and its name in a telemetry message.
constexpr std::pair<std::string_view, const char*> kSubscriptionMembers[] = {
    {"datastore", "datastore"},
    {"stream", "stream"},
    {"datastore-xpath-filter", "xpath-filter"},
    {"stream-xpath-filter", "xpath-filter"},
    {"datastore-subtree-filter", "subtree-filter"},
    {"stream-subtree-filter", "subtree-filter"},
    {"periodic", "periodic"},
    {"on-change", "on-change"}};

/// The value whose name, without its module, is `name`, at most `depth` levels down. Null if there is none.
const Tree* find_named(const Tree& parent, std::string_view name, int depth) {
  if (depth == 0 || !parent.is_object()) return nullptr;
  for (const auto& member : parent.items()) {
    if (Name::of(member.key()).local == name) return &member.value();
    if (const Tree* found = find_named(member.value(), name, depth - 1)) return found;
  }
  return nullptr;
}

/// XML that was converted without its modules has only strings.
Tree typed_timing(const Tree& timing) {
  Tree typed = Tree::object();
  for (const char* name : {"period", "anchor-time", "dampening-period", "sync-on-start"}) {
    const Tree* value = find_named(timing, name, 1);
    if (value == nullptr) continue;
    const std::string text = value->is_string() ? value->get<std::string>() : "";
    const auto number = to_unsigned(text);
    typed[name] = number ? Tree(*number) : text == "true" || text == "false" ? Tree(text == "true") : *value;
  }
  return typed;
}

}  // namespace

bool announces_subscription(const Notification& notification) {
  return notification.event == "subscription-started" || notification.event == "subscription-modified";
}

bool ends_subscription(const Notification& notification) {
  return notification.event == "subscription-terminated" || notification.event == "subscription-completed";
}

std::string describe_subscription(const Notification& announcement) {
  if (announcement.payload.size() > kLargestAnnouncement) return {};
  const Tree payload = Tree::parse(announcement.payload, nullptr, /*allow_exceptions=*/false);
  // The deepest is under an envelope and its contents.
  const Tree* event = find_named(payload, announcement.event, 3);
  if (event == nullptr) return {};
  Tree described = Tree::object();
  for (const auto& [from, to] : kSubscriptionMembers) {
    if (const Tree* value = find_named(*event, from, 1))
      described[to] = from == "periodic" || from == "on-change" ? typed_timing(*value) : *value;
  }
  if (described.empty()) return {};
  std::string members = described.dump(-1, ' ', false, Tree::error_handler_t::replace);
  members.front() = ',';
  members.pop_back();
  return members;
}

}  // namespace hello::notif
