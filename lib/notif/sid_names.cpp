#include "notif/sid_names.hpp"

#include <array>

namespace hello::notif {
namespace {

// IANA has assigned no SIDs to the envelopes. These are the ones that the drafts' examples use.
constexpr Sid kNotificationSid = 2601;
constexpr Sid kEnvelopeSid = 2957;

Name root_name(Sid sid) {
  if (sid == kNotificationSid || sid == 2600 || sid == 2551) return {kNotifModule, "notification"};
  if (sid == kEnvelopeSid || sid == 2958) return {"ietf-yp-notification", "envelope"};
  return {};
}

/// `root` is the SID of the envelope's root, or 0 if the root has a name.
Name header_name(Sid root, Sid sid) {
  if (root == 0) root = sid < kEnvelopeSid ? kNotificationSid : kEnvelopeSid;
  const Sid delta = sid - root;
  if (root < kEnvelopeSid) return delta == 1 ? Name{{}, "eventTime"} : Name{};
  constexpr std::array<std::string_view, 4> kMembers = {"contents", "event-time", "hostname",
                                                        "sequence-number"};
  return delta >= 1 && delta <= 4 ? Name{{}, kMembers[delta - 1]} : Name{};
}

}  // namespace

Name name_of_sid(Sid sid, Role parent, Sid reference, const SidItems* items) {
  if (items != nullptr) {
    const auto found = items->find(sid);
    if (found != items->end() && !found->second.path.empty())
      return {found->second.module, found->second.local};
  }
  if (parent == Role::kDocument) return root_name(sid);
  return parent == Role::kEnvelope ? header_name(reference, sid) : Name{};
}

}  // namespace hello::notif
