#pragma once

#include <cstdint>
#include <string_view>

#include "notif/notification.hpp"

namespace hello::notif {

/// A member's name, whichever encoding it came in.
struct Name {
  std::string_view module;  ///< Empty if it names none.
  std::string_view local;

  /// Splits `module:local`.
  static Name of(std::string_view qualified);
  /// Whether it names metadata (RFC 7952), and not a node.
  bool is_annotation() const { return (module.empty() ? local : module).starts_with('@'); }
};

/// The module that stands for RFC 5277's namespace, as in the draft's JSON form.
inline constexpr std::string_view kNotifModule = "ietf-https-notif";

/// What a value is to the envelope.
enum class Role : std::uint8_t {
  kDocument,
  kEnvelope,
  kContents,
  kSubscriptionEvent,  ///< An event of ietf-subscribed-notifications or ietf-yang-push.
  kEvent,
  kListEntry,  ///< Of an event that is a list, with the notification inside its one entry.
  kTime,
  kHostname,
  kSequenceNumber,
  kSubscriptionId,
  kOther,
};

/// The envelope rules that the three readers share. A reader walks one document from a value of role
/// kDocument and reports what it meets. Every method throws a Refusal, to which the reader adds the position.
class Envelope {
 public:
  explicit Envelope(Notification& out, bool is_lenient = false);

  /// Whether the members of such a value are to be reported to `member`.
  static bool looks_into(Role role) { return role <= Role::kSubscriptionEvent; }

  Role member(Role parent, Name name);

  /// For a value that is none of those below.
  void other_value(Role role) const;
  void text_value(Role role, std::string_view text);
  void unsigned_value(Role role, std::uint64_t number);
  void object_value(Role role);
  /// Returns the role of the array's items.
  Role array_value(Role role);

  /// After the document's end.
  void finish() const;

  struct Form;

 private:
  Role open(Name root);
  Role header_or_event(Name name);
  Role event(Name name);
  /// Throws, unless it is lenient.
  void tolerate(const std::string& fault) const;

  Notification& out_;
  bool is_lenient_;
  const Form* form_ = nullptr;
  bool has_time_ = false;
  bool has_event_ = false;
  bool lacks_list_entry_ = false;
};

/// Whether `text` is an RFC 3339 date and time, of any year.
bool is_event_time(std::string_view text);

[[noreturn]] void refuse_nesting();
[[noreturn]] void refuse_node_count(std::string_view nodes);

}  // namespace hello::notif
