#include "notif/decoder.hpp"

#include <malloc.h>

#include <utility>

#include "base/text.hpp"
#include "base/transcode.hpp"
#include "notif/cbor_reader.hpp"
#include "notif/json_text.hpp"
#include "notif/schema.hpp"
#include "notif/xml_reader.hpp"

namespace hello::notif {
namespace {

constexpr std::size_t kXmlScratchSize = 256 * kKiB;
/// malloc_trim blocks every thread that allocates, so it is called only after a body that took this much.
constexpr std::size_t kTrimThreshold = 8 * kMiB;

/// About what libyang makes of a document: a node for each value, with its entries in a hash table or two.
std::size_t memory_to_validate(std::string_view document) {
  return 3 * document.size() + 320 * count_marks(document, ",[{<=");
}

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

Decoder::Decoder(DecoderSettings settings) : settings_(std::move(settings)) {
  if (settings_.schema) settings_.wanted.documents = true;
}

const Notification& Decoder::decode(std::string_view body, const ContentType& content, bool gzipped) {
  account_.reset();
  if (gzipped && !body.empty()) {
    inflater_.inflate(body, settings_.max_inflated_size, inflated_, account_);
    body = inflated_;
  }
  body_ = body;
  encoding_ = content.type.encoding;
  if (body.empty()) throw Refusal("the body is empty");
  if (looks_gzipped(body)) throw Refusal("the body is compressed: send it with Content-Encoding: gzip");
  // For the record's base64.
  if (settings_.wanted.payload && encoding_ != Encoding::kJson) account_.charge(body.size() / 3 * 4);

  read(content);
  // A name can be as long as the body, and its record spells a control character in six bytes.
  account_.charge(14 * (notification_.event.size() + notification_.event_time.size()));
  if (settings_.schema) {
    account_.charge(std::max(memory_to_validate(notification_.event_document),
                             memory_to_validate(notification_.datastore_document)));
    settings_.schema->check(notification_, encoding_);
  }
  return notification_;
}

void Decoder::read(const ContentType& content) {
  if (encoding_ == Encoding::kCbor) {
    if (settings_.schema) throw Refusal("CBOR cannot be checked against YANG", Refusal::Kind::kUnsupported);
    return read_cbor(body_, content.keys, settings_.wanted, notification_, converted_, account_);
  }
  if (encoding_ == Encoding::kJson)
    return json_.read(body_as_utf8(content.charset), settings_.wanted, notification_, account_);
  const std::string_view text = body_as_utf8(content.charset.empty() ? xml_charset(body_) : content.charset);
  xml_scratch_.resize(kXmlScratchSize);
  read_xml(from_declaration(text), settings_.wanted, notification_, xml_scratch_, account_);
}

std::string_view Decoder::body_as_utf8(std::string_view charset) {
  try {
    return to_utf8(body_, charset, converted_, [this](std::size_t bytes) { account_.charge(bytes); });
  } catch (const UnsupportedCharset& error) {
    throw Refusal(error.what(), Refusal::Kind::kUnsupported);
  } catch (const UsageError& error) {
    throw Refusal(error.what());
  }
}

std::string_view Decoder::record(WallTime received, std::string_view peer, std::uint16_t /*peer_port*/) {
  // Growing step by step would copy a large record several times.
  const std::size_t size = notification_.payload.size() + body_.size() / 3 * 4 + kKiB;
  if (size > record_.capacity()) record_.reserve(size);
  record_ = R"({"format":1,"received":")";
  append_rfc3339(record_, received);
  record_ += R"(","peer":)";
  append_json_string(record_, peer);
  if (!settings_.transport.empty()) record_.append(R"(,"transport":")").append(settings_.transport) += '"';
  record_.append(R"(,"encoding":")").append(name_of(encoding_));
  record_.append(R"(","event_time":")").append(notification_.event_time);
  record_ += R"(","event":)";
  append_json_string(record_, notification_.event);
  record_.append(R"(,"payload":)").append(notification_.payload);
  if (encoding_ != Encoding::kJson) {
    record_ += R"(,"raw":")";
    append_base64(record_, body_);
    record_ += '"';
  }
  record_ += '}';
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
