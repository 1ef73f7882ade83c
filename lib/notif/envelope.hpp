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
};

/// The module that stands for RFC 5277's namespace, as in the draft's JSON form.
inline constexpr std::string_view kNotifModule = "ietf-https-notif";

/// The member of a `push-update` that holds its data.
inline constexpr std::string_view kDatastoreContents = "datastore-contents";

/// What a value is to the envelope.
enum class Role : std::uint8_t { kDocument, kEnvelope, kContents, kTime, kEvent, kOther };

/// The envelope rules that the three readers share. A reader walks one document from a value of role
/// kDocument and reports what it meets. Every method throws a Refusal, to which the reader adds the position.
class Envelope {
 public:
  explicit Envelope(Notification& out) : out_(out) {}

  /// Whether the members of such a value are to be reported to `member`.
  static bool looks_into(Role role) { return role <= Role::kContents; }

  Role member(Role parent, Name name);

  /// For a value that is neither an object nor text.
  void other_value(Role role) const;
  void text_value(Role role, std::string_view text);
  void object_value(Role role) const;

  /// After the document's end.
  void finish() const;

  struct Form;

 private:
  Role open(Name root);
  Role header_or_event(Name name);
  Role event(Name name);

  Notification& out_;
  const Form* form_ = nullptr;
  bool has_time_ = false;
  bool has_event_ = false;
};

/// Whether `text` is an RFC 3339 date and time, of any year.
bool is_event_time(std::string_view text);

[[noreturn]] void refuse_nesting();
[[noreturn]] void refuse_node_count(std::string_view nodes);

}  // namespace hello::notif
