#include "notif/generator.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "notif/cbor_tokens.hpp"
#include "notif/json_text.hpp"

namespace hello::notif {
namespace {

constexpr std::string_view kRoot = "ietf-https-notif:notification";
constexpr std::string_view kModule = "example-interfaces";
constexpr std::string_view kEvent = "statistics";
constexpr std::string_view kTimeMark = "YYYY-MM-DDThh:mm:ss.ffffffZ";
constexpr std::string_view kSequence = "sequence-number";
constexpr std::size_t kLeavesOfSmallEvent = 4;

struct Leaf {
  std::string_view name;
  std::string text;
  std::optional<std::uint64_t> number;  ///< CBOR sends this in place of the text.
  bool quoted = true;                   ///< JSON sends 64-bit integers as strings, and others as numbers.

  /// With a comma.
  std::size_t json_size() const { return name.size() + text.size() + (quoted ? 6 : 4); }
};

using Interface = std::vector<Leaf>;

struct Content {
  std::vector<Interface> interfaces;
  std::optional<std::string> comment;  ///< Takes up the bytes that no further counter fits in.
};

Interface make_interface(std::size_t index) {
  Random random(index);
  const auto counter = [&](std::string_view name, std::uint64_t scale, bool is_64_bits) {
    const std::uint64_t value = scale + random.below(9 * scale);
    return Leaf{name, std::to_string(value), value, is_64_bits};
  };
  return {{"name", fmt::format("eth{}", index)},
          {"oper-status", index % 8 == 7 ? "down" : "up"},
          counter("in-octets", 1'000'000'000, true),
          counter("out-octets", 1'000'000'000, true),
          counter("in-unicast-pkts", 1'000'000, true),
          counter("out-unicast-pkts", 1'000'000, true),
          counter("in-multicast-pkts", 10'000, true),
          counter("out-multicast-pkts", 10'000, true),
          counter("in-discards", 10, false),
          counter("out-discards", 10, false),
          counter("in-errors", 1, false),
          counter("out-errors", 1, false)};
}

// Each of the three writers returns where the sequence number is.

std::size_t write_json(std::string& out, const Content& content, std::string_view sequence) {
  out = fmt::format(R"({{"{}":{{"eventTime":"{}","{}:{}":{{"{}":")", kRoot, kTimeMark, kModule, kEvent,
                    kSequence);
  const std::size_t sequence_at = out.size();
  out.append(sequence).append(R"(","interface":[)");
  for (const Interface& interface : content.interfaces) {
    out += '{';
    for (const Leaf& leaf : interface) {
      out += fmt::format(R"("{0}":{2}{1}{2},)", leaf.name, leaf.text, leaf.quoted ? "\"" : "");
    }
    close_json(out, '}');
    out += ',';
  }
  close_json(out, ']');
  if (content.comment) out += fmt::format(R"(,"comment":"{}")", *content.comment);
  out += "}}}";
  return sequence_at;
}

std::size_t write_xml(std::string& out, const Content& content, std::string_view sequence) {
  out = fmt::format(R"(<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0">)"
                    R"(<eventTime>{}</eventTime><{} xmlns="urn:example:{}"><{}>)",
                    kTimeMark, kEvent, kModule, kSequence);
  const std::size_t sequence_at = out.size();
  out += fmt::format("{}</{}>", sequence, kSequence);
  for (const Interface& interface : content.interfaces) {
    out += "<interface>";
    for (const Leaf& leaf : interface) out += fmt::format("<{0}>{1}</{0}>", leaf.name, leaf.text);
    out += "</interface>";
  }
  if (content.comment) out += fmt::format("<comment>{}</comment>", *content.comment);
  out += fmt::format("</{}></notification>", kEvent);
  return sequence_at;
}

std::size_t write_cbor(std::string& out, const Content& content, std::string_view sequence) {
  out.clear();
  append_cbor_map(out, 1);
  append_cbor_text(out, kRoot);
  append_cbor_map(out, 2);
  append_cbor_text(out, "eventTime");
  append_cbor_text(out, kTimeMark);
  append_cbor_text(out, fmt::format("{}:{}", kModule, kEvent));
  append_cbor_map(out, content.comment ? 3 : 2);
  append_cbor_text(out, kSequence);
  const std::size_t sequence_at = out.size();
  out += sequence;
  append_cbor_text(out, "interface");
  append_cbor_array(out, content.interfaces.size());
  for (const Interface& interface : content.interfaces) {
    append_cbor_map(out, interface.size());
    for (const Leaf& leaf : interface) {
      append_cbor_text(out, leaf.name);
      leaf.number ? append_cbor_unsigned(out, *leaf.number) : append_cbor_text(out, leaf.text);
    }
  }
  if (content.comment) {
    append_cbor_text(out, "comment");
    append_cbor_text(out, *content.comment);
  }
  return sequence_at;
}

Content small_content() {
  Content content{{make_interface(0)}};
  content.interfaces[0].resize(kLeavesOfSmallEvent);
  return content;
}

Content content_of_size(std::size_t json_size, std::size_t sequence_digits) {
  Content content{.comment = "-"};
  std::string frame;
  write_json(frame, content, std::string(sequence_digits, '0'));
  // The first interface is charged for a comma that it does not have.
  std::size_t room = json_size + 1 - frame.size();
  for (bool is_full = false; !is_full;) {
    Interface fitting;
    for (Leaf& leaf : make_interface(content.interfaces.size())) {
      const std::size_t size = leaf.json_size() + (fitting.empty() ? 2 : 0);
      is_full = size > room;
      if (is_full) break;
      room -= size;
      fitting.push_back(std::move(leaf));
    }
    if (!fitting.empty()) content.interfaces.push_back(std::move(fitting));
  }
  content.comment->append(content.interfaces.empty() ? room - 1 : room, '-');
  return content;
}

}  // namespace

/// The body for all sequence numbers of one length.
struct Generator::Layout {
  std::size_t digits = 0;
  std::size_t sequence_size = 0;  ///< As it is encoded.
  std::string body;
  std::size_t time_at = 0;
  std::size_t sequence_at = 0;
};

class Generator::Layouts {
 public:
  explicit Layouts(std::optional<std::size_t> json_size) : json_size_(json_size) {}

  const Layout& get(Encoding encoding, std::size_t digits, std::string_view sequence) {
    const std::lock_guard lock(mutex_);
    Layout& layout = made_[{digits, sequence.size()}];
    if (layout.body.empty()) {
      constexpr std::array kWriters = {write_json, write_xml, write_cbor};
      const Content content = json_size_ ? content_of_size(*json_size_, digits) : small_content();
      layout = {digits, sequence.size()};
      layout.sequence_at = kWriters[static_cast<std::size_t>(encoding)](layout.body, content, sequence);
      layout.time_at = layout.body.find(kTimeMark);
    }
    return layout;
  }

 private:
  const std::optional<std::size_t> json_size_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::size_t>, Layout> made_;
};

Generator::Generator(Encoding encoding, std::optional<std::size_t> json_size)
    : encoding_(encoding), layouts_(std::make_shared<Layouts>(json_size)) {
  if (json_size && *json_size < kMinJsonSize) {
    throw UsageError(fmt::format("the smallest notification has {} bytes", kMinJsonSize));
  }
}

std::string_view Generator::next(WallTime time, std::uint64_t sequence) {
  const fmt::format_int decimal(sequence);
  sequence_.clear();
  if (encoding_ == Encoding::kCbor) {
    append_cbor_unsigned(sequence_, sequence);
  } else {
    sequence_.append(decimal.data(), decimal.size());
  }
  if (layout_ == nullptr || decimal.size() != layout_->digits || sequence_.size() != layout_->sequence_size) {
    layout_ = &layouts_->get(encoding_, decimal.size(), sequence_);
    body_ = layout_->body;
  }

  time_.clear();
  append_rfc3339(time_, time);
  time_.copy(body_.data() + layout_->time_at, kTimeMark.size());
  sequence_.copy(body_.data() + layout_->sequence_at, sequence_.size());
  return body_;
}

}  // namespace hello::notif
