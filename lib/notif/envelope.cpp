#include "notif/envelope.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace hello::notif {

struct Envelope::Form {
  Name root;
  std::string_view time;
  bool wraps_event = false;  ///< The event is under `contents`, not beside the time.
};

namespace {

constexpr std::array<Envelope::Form, 5> kForms = {{
    {{kNotifModule, "notification"}, "eventTime"},
    {{"ietf-notification", "notification"}, "eventTime"},
    {{"ietf-restconf", "notification"}, "eventTime"},
    {{"ietf-yp-notification", "notification"}, "event-time"},
    {{"ietf-yp-notification", "envelope"}, "event-time", true},
}};

/// Devices put `notification` into many another IETF module, and give its time either name.
constexpr Envelope::Form kLikeForm = {{}, "eventTime"};

constexpr std::array<std::string_view, 7> kStateEvents = {
    "subscription-started", "subscription-modified",  "subscription-terminated", "subscription-suspended",
    "subscription-resumed", "subscription-completed", "replay-completed"};

/// The limit of a domain name.
constexpr std::size_t kLongestHostname = 255;

constexpr std::array<std::string_view, 6> kHeaders = {"sysName",  "sequenceNumber",  "publisherId",
                                                      "hostname", "sequence-number", "message-publisher-id"};

constexpr std::size_t kShownLength = 80;

std::string shown(Name name) {
  const std::string local = printable(name.local, kShownLength);
  return name.module.empty() ? local : printable(name.module, kShownLength) + ":" + local;
}

bool is_subscription_event(Name name) {
  if (name.module == "ietf-yang-push")
    return name.local == "push-update" || name.local == "push-change-update";
  return name.module == "ietf-subscribed-notifications" && is_among(kStateEvents, name.local);
}

Role role_of_header(std::string_view name) {
  if (name == "hostname" || name == "sysName") return Role::kHostname;
  return name == "sequence-number" || name == "sequenceNumber" ? Role::kSequenceNumber : Role::kOther;
}

}  // namespace

Name Name::of(std::string_view qualified) {
  const std::size_t colon = qualified.find(':');
  if (colon == std::string_view::npos) return {{}, qualified};
  return {qualified.substr(0, colon), qualified.substr(colon + 1)};
}

Envelope::Envelope(Notification& out, bool is_lenient) : out_(out), is_lenient_(is_lenient) {
  out.invalid.clear();
  out.event_time.clear();
  out.hostname.clear();
  out.sequence_number = out.subscription_id = std::nullopt;
}

void Envelope::tolerate(const std::string& fault) const {
  if (!is_lenient_) throw Refusal(fault);
  if (out_.invalid.empty()) out_.invalid = fault;
}

Role Envelope::member(Role parent, Name name) {
  if (parent == Role::kDocument) return open(name);
  if (parent == Role::kSubscriptionEvent) {
    const bool is_id = name.local == "id" && (name.module.empty() || name.module == out_.event_module);
    return is_id ? Role::kSubscriptionId : Role::kOther;
  }
  if (name.is_annotation()) return Role::kOther;
  return parent == Role::kEnvelope ? header_or_event(name) : event(name);
}

Role Envelope::open(Name root) {
  if (form_ != nullptr || has_event_) {
    throw Refusal(fmt::format("\"{}\" follows the {}, but a body holds one notification", shown(root),
                              form_ != nullptr ? "envelope" : "event"));
  }
  for (const Form& form : kForms) {
    if (form.root.module == root.module && form.root.local == root.local) {
      form_ = &form;
      return Role::kEnvelope;
    }
  }
  if (root.local == "notification" && root.module.starts_with("ietf-")) {
    form_ = &kLikeForm;
    return Role::kEnvelope;
  }
  // Some publishers send these with no envelope, and so with no time.
  if (is_subscription_event(root)) return event(root);
  tolerate(
      fmt::format("\"{}\" is not a known envelope, such as ietf-https-notif:notification or, in XML, "
                  "notification in the namespace urn:ietf:params:xml:ns:netconf:notification:1.0",
                  shown(root)));
  return event(root);
}

Role Envelope::header_or_event(Name name) {
  // Another module may well call its event "hostname".
  if (name.module.empty() || name.module.starts_with("ietf-")) {
    if (name.local == form_->time || (form_ == &kLikeForm && name.local == "event-time")) {
      if (std::exchange(has_time_, true)) throw Refusal(fmt::format("a second {}", form_->time));
      return Role::kTime;
    }
    if (name.local == "eventTime" || name.local == "event-time") {
      throw Refusal(fmt::format("this envelope calls its time {}, not {}", form_->time, name.local));
    }
    if (form_->wraps_event && (name.local == "contents" || name.local == "notification-contents")) {
      return Role::kContents;
    }
    if (is_among(kHeaders, name.local)) return role_of_header(name.local);
  }
  return form_->wraps_event ? Role::kOther : event(name);
}

Role Envelope::event(Name name) {
  if (name.local.empty()) throw Refusal("the event has no name");
  if (std::exchange(has_event_, true)) {
    throw Refusal(fmt::format("a notification holds one event, but \"{}\" follows \"{}\"", shown(name),
                              shown({out_.event_module, out_.event})));
  }
  out_.event = name.local;
  out_.event_module = name.module;
  return is_subscription_event(name) ? Role::kSubscriptionEvent : Role::kEvent;
}

void Envelope::other_value(Role role) const {
  switch (role) {
    case Role::kDocument:
      throw Refusal("the body is not an object with an envelope in it");
    case Role::kEnvelope:
      throw Refusal("the envelope must hold named members: a time and an event");
    case Role::kContents:
      throw Refusal("the envelope's contents must hold a named event");
    case Role::kTime:
      throw Refusal(fmt::format("{} must be text, such as 2024-02-01T12:00:00Z", form_->time));
    case Role::kSubscriptionEvent:
    case Role::kEvent:
    case Role::kListEntry:
      throw Refusal(fmt::format(
          "the event \"{}\" must hold named members, not a value or a list of other than one entry",
          shown({out_.event_module, out_.event})));
    case Role::kHostname:
    case Role::kSequenceNumber:
    case Role::kSubscriptionId:
    case Role::kOther:
      break;
  }
}

void Envelope::text_value(Role role, std::string_view text) {
  if (role == Role::kOther) return;
  text = trim(text);
  if (role == Role::kHostname && text.size() <= kLongestHostname) out_.hostname = text;
  if (role == Role::kSequenceNumber) out_.sequence_number = to_unsigned(text);
  if (role == Role::kSubscriptionId) out_.subscription_id = to_unsigned(text);
  if (role != Role::kTime) return other_value(role);
  if (!is_event_time(text)) {
    return tolerate(fmt::format("{} \"{}\" is not an RFC 3339 time, such as 2024-02-01T12:00:00Z",
                                form_->time, printable(text, kShownLength)));
  }
  out_.event_time = text;
}

void Envelope::unsigned_value(Role role, std::uint64_t number) {
  if (role == Role::kSequenceNumber) out_.sequence_number = number;
  if (role == Role::kSubscriptionId) out_.subscription_id = number;
  other_value(role);
}

void Envelope::object_value(Role role) {
  if (role == Role::kTime || (role == Role::kListEntry && !std::exchange(lacks_list_entry_, false)))
    other_value(role);
}

Role Envelope::array_value(Role role) {
  if (role == Role::kEvent) {
    lacks_list_entry_ = true;
    return Role::kListEntry;
  }
  other_value(role);
  return Role::kOther;
}

void Envelope::finish() const {
  if (lacks_list_entry_) other_value(Role::kEvent);
  if (form_ == nullptr && has_event_) return;
  if (form_ == nullptr) throw Refusal("the body holds no envelope");
  if (!has_time_) tolerate(fmt::format("the envelope has no {}", form_->time));
  if (!has_event_) {
    throw Refusal(form_->wraps_event ? "the envelope has no event under contents"
                                     : "the envelope has no event");
  }
}

bool is_event_time(std::string_view text) {
  if (parse_rfc3339(text)) return true;
  // A router whose clock was never set can be outside the years that our own clock holds. Any year with the
  // same calendar will do for the check.
  const auto year = text.size() > 4 ? to_unsigned(text.substr(0, 4)) : std::nullopt;
  if (!year) return false;
  const bool leap = std::chrono::year(static_cast<int>(*year)).is_leap();
  return parse_rfc3339((leap ? "2000" : "2001") + std::string(text.substr(4))).has_value();
}

void refuse_node_count(std::string_view nodes) {
  throw Refusal(fmt::format("the body has more {} than the limit of {}", nodes, kMaxNodes),
                Refusal::Kind::kTooLarge);
}

void refuse_nesting() {
  throw Refusal(fmt::format("nesting is deeper than the limit of {} levels", kMaxNesting));
}

}  // namespace hello::notif
