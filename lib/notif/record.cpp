#include "notif/record.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "notif/envelope.hpp"
#include "notif/json_text.hpp"

namespace hello::notif {
namespace {

// `key` is what comes before the value, from the comma to the colon. These add nothing for an unknown value.

void append_text(std::string& out, std::string_view key, std::string_view text) {
  if (!text.empty()) append_json_string(out += key, text);
}

void append_number(std::string& out, std::string_view key, std::optional<std::uint64_t> number) {
  if (!number) return;
  const fmt::format_int digits(*number);
  out.append(key).append(digits.data(), digits.size());
}

using Raw = std::optional<std::string_view>;

void append_raw(std::string& out, std::string_view key, Raw raw) {
  if (!raw) return;
  append_base64(out.append(key) += '"', *raw);
  out += '"';
}

std::string_view payload_of(const Notification& notification) {
  return notification.payload.empty() ? "null" : std::string_view(notification.payload);
}

std::string_view encoding_of(const Reception& reception) {
  return reception.encoding ? name_of(*reception.encoding) : "other";
}

void write_hello_record(std::string& out, const Notification& notification, const Reception& reception,
                        Raw raw) {
  out = R"({"format":1,"received":")";
  append_rfc3339(out, reception.time);
  out += R"(","peer":)";
  append_json_string(out, reception.peer);
  if (reception.udp) {
    append_number(out, R"(,"transport":"udp","publisher_id":)", reception.udp->publisher);
    append_number(out, R"(,"message_id":)", reception.udp->message);
  }
  out.append(R"(,"encoding":")").append(encoding_of(reception));
  if (!notification.event_time.empty()) out.append(R"(","event_time":")").append(notification.event_time);
  out += R"(","event":)";
  append_json_string(out, notification.event);
  // An XML event with no namespace of its own inherits the envelope's.
  if (notification.event_module != kNotifModule) append_text(out, R"(,"module":)", notification.event_module);
  append_text(out, R"(,"hostname":)", notification.hostname);
  append_number(out, R"(,"sequence_number":)", notification.sequence_number);
  append_number(out, R"(,"subscription_id":)", notification.subscription_id);
  append_text(out, R"(,"invalid":)", notification.invalid);
  out.append(R"(,"payload":)").append(payload_of(notification));
  append_raw(out, R"(,"raw":)", raw);
  out += '}';
}

/// What the telemetry message has no leaf for goes into the operator's labels.
void append_labels(std::string& out, const Notification& notification, const Reception& reception, Raw raw) {
  out.append(R"("network-operator-metadata":{"labels":[{"name":"encoding","string-value":")")
      .append(encoding_of(reception)) += '"';
  if (reception.udp) {
    // RFC 7951 quotes a number of 64 bits.
    append_number(out,
                  R"(},{"name":"transport","string-value":"udp"},{"name":"publisher_id","number-value":")",
                  reception.udp->publisher);
    append_number(out, R"("},{"name":"message_id","number-value":")", reception.udp->message);
    out += '"';
  }
  append_text(out, R"(},{"name":"invalid","string-value":)", notification.invalid);
  append_raw(out, R"(},{"name":"raw","string-value":)", raw);
  out += "}]}";
}

void write_telemetry_message(std::string& out, const Notification& notification, const Reception& reception,
                             Raw raw) {
  out = R"({"ietf-telemetry-message:message":{"telemetry-message-metadata":{"collection-timestamp":")";
  append_rfc3339(out, reception.time);
  out += R"(","notification-event":"log","session-protocol":"yang-push","export-address":)";
  append_json_string(out, reception.peer);
  if (reception.peer_port != 0) append_number(out, R"(,"export-port":)", reception.peer_port);
  append_text(out, R"(,"node-export-timestamp":)", notification.event_time);
  if (notification.subscription_id) {
    append_number(out, R"(,"ietf-yang-push-telemetry-message:yang-push-subscription":{"id":)",
                  notification.subscription_id);
    out.append(reception.subscription) += '}';
  }
  out += "},";
  append_labels(out, notification, reception, raw);
  out.append(R"(,"payload":)").append(payload_of(notification)).append("}}");
}

}  // namespace

RecordFormat parse_record_format(std::string_view text) {
  if (iequals(trim(text), "hello")) return RecordFormat::kHello;
  if (iequals(trim(text), "telemetry_message")) return RecordFormat::kTelemetryMessage;
  throw UsageError(fmt::format("'{}' is neither hello nor telemetry_message", printable(text)));
}

void write_record(std::string& out, RecordFormat format, const Notification& notification,
                  const Reception& reception, std::optional<std::string_view> raw) {
  // Growing step by step would copy a large record several times.
  const std::size_t size = notification.payload.size() + raw.value_or("").size() / 3 * 4 + 4 * kKiB;
  if (size > out.capacity()) out.reserve(size);
  if (format == RecordFormat::kHello) return write_hello_record(out, notification, reception, raw);
  write_telemetry_message(out, notification, reception, raw);
}

}  // namespace hello::notif
