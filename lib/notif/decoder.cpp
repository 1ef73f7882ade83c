#include "notif/decoder.hpp"

#include <utility>

#include "base/text.hpp"
#include "notif/cbor_reader.hpp"
#include "notif/charset.hpp"
#include "notif/json_text.hpp"
#include "notif/schema.hpp"
#include "notif/xml_reader.hpp"

namespace hello::notif {
namespace {

constexpr std::size_t kXmlScratchSize = 256 * kKiB;
constexpr std::size_t kLargeBody = 256 * kKiB;

}  // namespace

Decoder::Decoder(DecoderSettings settings) : settings_(std::move(settings)) {
  if (settings_.schema) settings_.wanted.documents = true;
}

const Notification& Decoder::decode(std::string_view body, const ContentType& content, bool gzipped) {
  if (gzipped && !body.empty()) {
    inflater_.inflate(body, settings_.max_inflated_size, inflated_);
    body = inflated_;
  }
  body_ = body;
  encoding_ = content.type.encoding;
  if (body.empty()) throw Refusal("the body is empty");
  if (looks_gzipped(body)) throw Refusal("the body is compressed: send it with Content-Encoding: gzip");

  if (encoding_ == Encoding::kCbor) {
    if (settings_.schema) throw Refusal("CBOR cannot be checked against YANG", Refusal::Kind::kUnsupported);
    read_cbor(body, content.keys, settings_.wanted, notification_, converted_);
    return notification_;
  }
  const std::string_view text = to_utf8(body, content.charset, converted_);
  if (encoding_ == Encoding::kJson) {
    json_.read(text, settings_.wanted, notification_);
  } else {
    xml_scratch_.resize(kXmlScratchSize);
    read_xml(text, settings_.wanted, notification_, xml_scratch_);
  }
  if (settings_.schema) settings_.schema->check(notification_, encoding_);
  return notification_;
}

std::string_view Decoder::record(WallTime received, std::string_view peer) {
  // Growing step by step would copy a large record several times.
  const std::size_t size = notification_.payload.size() + body_.size() / 3 * 4 + kKiB;
  if (size > record_.capacity()) record_.reserve(size);
  record_ = R"({"format":1,"received":")";
  append_rfc3339(record_, received);
  record_ += R"(","peer":)";
  append_json_string(record_, peer);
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
  if (body_.size() <= kLargeBody && inflated_.size() <= kLargeBody) return;
  json_.shrink();
  body_ = {};
  // Assigning an empty string would keep the capacity.
  for (std::string* text : {&inflated_, &converted_, &record_}) std::string().swap(*text);
  const Notification discarded = std::exchange(notification_, {});
}

}  // namespace hello::notif
