#include "notif/decoder.hpp"

#include <malloc.h>

#include <utility>

#include "base/text.hpp"
#include "base/transcode.hpp"
#include "notif/schema.hpp"

namespace hello::notif {
namespace {

constexpr std::size_t kXmlScratchSize = 256 * kKiB;
/// malloc_trim blocks every thread that allocates, so it is called only after a body that took this much.
constexpr std::size_t kTrimThreshold = 8 * kMiB;

/// Skips the white space that templates put before an XML declaration, which expat would refuse.
std::string_view from_declaration(std::string_view xml) {
  const std::string_view indented = xml.substr(std::min(xml.size(), xml.find_first_not_of(" \t\r\n")));
  return indented.starts_with("<?xml") ? indented : xml;
}

/// The single-byte charset that the XML declaration names, or empty. A declaration that is legible as ASCII
/// is not in UTF-16 or UTF-32, whatever it says.
std::string_view xml_charset(std::string_view xml) {
  xml = from_declaration(xml);
  if (!xml.starts_with("<?xml")) return {};
  xml = xml.substr(0, xml.find('>'));
  const std::size_t quote = xml.find_first_of("\"'", xml.find("encoding"));
  if (quote == std::string_view::npos) return {};
  const std::string_view name = xml.substr(quote + 1, xml.find(xml[quote], quote + 1) - quote - 1);
  return iequals(name.substr(0, 3), "utf") ? std::string_view() : name;
}

}  // namespace

Decoder::Decoder(DecoderSettings settings) : settings_(std::move(settings)) {}

const Notification& Decoder::decode(std::string_view body, const ContentType& content, bool gzipped) {
  account_.reset();
  if (gzipped && !body.empty()) body = inflate(body);
  body_ = body;
  encoding_ = content.type.encoding;
  if (body.empty()) throw Refusal("the body is empty");
  if (body.starts_with("\x1f\x8b"))
    throw Refusal("the body is compressed: send it with Content-Encoding: gzip");
  is_converted_ = encoding_ != Encoding::kJson;

  const std::string_view text = read(content, settings_.wanted);
  if (settings_.wanted.payload && is_converted_)
    account_.charge(body.size() / 3 * 4);  // The record's base64.
  // A name can be as long as the body, and its record spells a control character in six bytes.
  account_.charge(14 * (notification_.event.size() + notification_.event_module.size() +
                        notification_.event_time.size()));
  if (settings_.schema && notification_.invalid.empty()) check_against_schema(text);
  return notification_;
}

const Notification& Decoder::salvage(std::string_view body, const ContentType* content, std::string cause) {
  account_.reset();
  body_ = body;
  std::string payload;
  try {
    if (content != nullptr && !body.empty()) {
      read(*content, {.envelope = false, .payload = settings_.wanted.payload});
      payload = std::move(notification_.payload);
    }
  } catch (const Refusal& refusal) {
    if (refusal.kind() == Refusal::Kind::kUnavailable) throw;
  }
  notification_ = {.payload = std::move(payload), .invalid = std::move(cause)};
  is_converted_ = is_converted_ || notification_.payload.empty();
  account_.charge(body.size() / 3 * 4);
  return notification_;
}

std::string_view Decoder::inflate(std::string_view body) {
  const std::size_t limit = settings_.max_inflated_size;
  try {
    if (inflater_.inflate_all(body, limit, inflated_, [this](std::size_t size) { account_.charge(size); }))
      return inflated_;
  } catch (const UsageError& error) {
    throw Refusal(std::string("malformed gzip: ") + error.what());
  }
  throw Refusal("the body inflates to more than --max_body_size, " + format_size(limit),
                Refusal::Kind::kTooLarge);
}

std::string_view Decoder::read(const ContentType& content, Wanted wanted) {
  if (encoding_ == Encoding::kCbor) {
    const SidItems* sids = settings_.schema ? &settings_.schema->sids() : nullptr;
    read_cbor(body_, content.keys, sids, wanted, notification_, converted_, account_);
    return body_;
  }
  if (encoding_ == Encoding::kJson) {
    const std::string_view text = body_as_utf8(content.charset);
    json_.read(text, wanted, notification_, account_);
    return text;
  }
  const std::string_view text =
      from_declaration(body_as_utf8(content.charset.empty() ? xml_charset(body_) : content.charset));
  xml_scratch_.resize(kXmlScratchSize);
  read_xml(text, wanted, notification_, xml_scratch_, account_);
  return text;
}

void Decoder::check_against_schema(std::string_view text) {
  try {
    std::string json = settings_.schema->check({text, encoding_, settings_.max_yang_steps},
                                               notification_.event_module, account_);
    if (settings_.record_format == RecordFormat::kTelemetryMessage && encoding_ != Encoding::kJson) {
      notification_.payload = std::move(json);
    }
  } catch (const TooCostly& refusal) {
    if (!settings_.marks_invalid || settings_.has_fallback) throw;
    notification_.invalid = refusal.what();
  } catch (const Refusal& refusal) {
    if (refusal.kind() != Refusal::Kind::kInvalid) throw;
    if (!settings_.marks_invalid) throw Misfit(refusal.what());
    notification_.invalid = refusal.what();
  }
}

std::string_view Decoder::body_as_utf8(std::string_view charset) {
  try {
    const std::string_view text =
        to_utf8(body_, charset, converted_, [this](std::size_t bytes) { account_.charge(bytes); });
    // UTF-8 comes back as the body itself, less any byte-order mark.
    if (text.data() + text.size() != body_.data() + body_.size()) is_converted_ = true;
    return text;
  } catch (const UnsupportedCharset& error) {
    throw Refusal(error.what(), Refusal::Kind::kUnsupported);
  } catch (const UsageError& error) {
    throw Refusal(error.what());
  }
}

std::string_view Decoder::record(Reception reception) {
  write_record(record_, settings_.record_format, notification_, reception,
               is_converted_ ? std::optional(body_) : std::nullopt);
  return record_;
}

void Decoder::shrink() {
  const std::size_t used = std::max(account_.peak(), body_.size());
  if (used <= MemoryAccount::kUnreserved) return;
  account_.reset();
  json_.shrink();
  body_ = {};
  // Assigning an empty string would keep the capacity.
  for (std::string* text : {&inflated_, &converted_, &record_}) std::string().swap(*text);
  std::exchange(notification_, {});
  if (used > kTrimThreshold) malloc_trim(0);
}

}  // namespace hello::notif
