#include "notif/xml_handler.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "notif/notification.hpp"

namespace hello::notif {
namespace {

/// Each attribute is compared with all those before it, so there must be few.
constexpr std::size_t kMostAttributes = 16;

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kEntities = {
    {{"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}, {"&quot;", "\""}, {"&apos;", "'"}}};

using ByteSet = std::array<bool, 256>;

constexpr ByteSet bytes_where(bool (*is_member)(int)) {
  ByteSet set{};
  for (int c = 0; c < 256; ++c) set[c] = is_member(c);
  return set;
}

constexpr ByteSet kSpace = bytes_where([](int c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
constexpr ByteSet kNameStart = bytes_where(
    [](int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == ':'; });
constexpr ByteSet kName =
    bytes_where([](int c) { return kNameStart[c] || (c >= '0' && c <= '9') || c == '-' || c == '.'; });
constexpr ByteSet kLiteral = bytes_where([](int c) { return c >= ' ' && c <= '~' && c != '<' && c != '&'; });
/// The bytes of text that need no second look.
constexpr ByteSet kPlainText =
    bytes_where([](int c) { return (kLiteral[c] && c != ']') || c == '\t' || c == '\n'; });
constexpr ByteSet kBeyondAscii = bytes_where([](int c) { return c >= 0x80; });

/// A method that returns false has met something that is not ordinary, unless its name begins with "take".
class XmlScanner {
 public:
  XmlScanner(std::string_view text, XmlHandler& handler)
      : at_(text.data()), end_(text.data() + text.size()), handler_(handler) {}

  bool document() {
    if (take("<?xml") && !declaration()) return false;
    take_all(kSpace);
    if (!take("<") || !element(1)) return false;
    take_all(kSpace);
    return at_ == end_;
  }

 private:
  bool comes_next(std::string_view text) const { return std::string_view(at_, end_).starts_with(text); }
  bool comes_next(const ByteSet& set) const { return at_ != end_ && set[static_cast<unsigned char>(*at_)]; }

  bool take(std::string_view text) {
    if (!comes_next(text)) return false;
    at_ += text.size();
    return true;
  }

  std::string_view take_all(const ByteSet& set) {
    const char* stop = at_;
    while (stop != end_ && set[static_cast<unsigned char>(*stop)]) ++stop;
    return {std::exchange(at_, stop), stop};
  }

  /// After "<?xml".
  bool declaration() {
    if (!attributes()) return false;
    XmlAttributes rest(attributes_.data(), attribute_count_);
    const auto take_setting = [&](std::string_view name, std::string_view value) {
      const bool is_next = !rest.empty() && rest[0].name == name && rest[0].value == value;
      if (is_next) rest = rest.subspan(1);
      return is_next;
    };
    if (!take_setting("version", "1.0")) return false;
    if (!take_setting("encoding", "UTF-8")) take_setting("encoding", "utf-8");
    if (!take_setting("standalone", "yes")) take_setting("standalone", "no");
    return rest.empty() && take("?>");
  }

  /// After "<".
  bool element(int depth) {
    if (depth > kMaxNesting || !comes_next(kNameStart)) return false;
    const std::string_view tag = take_all(kName);
    if (!attributes()) return false;
    const bool is_empty = take("/");
    if (!take(">")) return false;
    handler_.start_element(tag, {attributes_.data(), attribute_count_});
    if (!is_empty && !(content(depth) && end_tag(tag))) return false;
    handler_.end_element();
    return true;
  }

  /// Reads those of one tag into `attributes_`, and the space after them.
  bool attributes() {
    attribute_count_ = 0;
    while (!take_all(kSpace).empty() && comes_next(kNameStart)) {
      if (!attribute()) return false;
    }
    return true;
  }

  bool attribute() {
    const std::string_view name = take_all(kName);
    const XmlAttributes earlier(attributes_.data(), attribute_count_);
    if (earlier.size() == kMostAttributes) return false;
    if (std::ranges::find(earlier, name, &XmlAttribute::name) != earlier.end()) return false;
    take_all(kSpace);
    if (!take("=")) return false;
    take_all(kSpace);
    if (!take("\"") && !take("'")) return false;
    const std::string_view quote(at_ - 1, 1);
    const char* value = at_;
    while (comes_next(kLiteral) && *at_ != quote[0]) ++at_;
    attributes_[attribute_count_++] = {name, {value, at_}};
    return take(quote);
  }

  /// Reads text and elements, and the "</" that ends them.
  bool content(int depth) {
    while (true) {
      const std::string_view text = take_all(kPlainText);
      if (!text.empty()) handler_.characters(text);
      if (take("</")) return true;
      if (!(take("<") ? element(depth + 1) : special_text())) return false;
    }
  }

  /// After "</".
  bool end_tag(std::string_view tag) {
    if (!take(tag)) return false;
    take_all(kSpace);
    return take(">");
  }

  /// Reads a piece of text that is not plain.
  bool special_text() {
    if (comes_next(kBeyondAscii)) return text_beyond_ascii();
    if (take("\r\n") || take("\r")) return report("\n");
    if (comes_next("]]>")) return false;
    if (take("]")) return report("]");
    for (const auto& [entity, meaning] : kEntities) {
      if (take(entity)) return report(meaning);
    }
    return false;
  }

  bool text_beyond_ascii() {
    const std::string_view text = take_all(kBeyondAscii);
    // U+FFFE and U+FFFF are UTF-8, but XML forbids them.
    const auto has = [&](std::string_view bytes) { return text.find(bytes) != std::string_view::npos; };
    return is_utf8(text) && !has("\xef\xbf\xbe") && !has("\xef\xbf\xbf") && report(text);
  }

  bool report(std::string_view text) {
    handler_.characters(text);
    return true;
  }

  const char* at_;
  const char* const end_;
  XmlHandler& handler_;
  std::array<XmlAttribute, kMostAttributes> attributes_;
  std::size_t attribute_count_ = 0;
};

struct IdleHandler final : XmlHandler {
  void start_element(std::string_view /*tag*/, XmlAttributes /*attributes*/) override {}
  void characters(std::string_view /*text*/) override {}
  void end_element() override {}
};

}  // namespace

bool scan_ordinary_xml(std::string_view text, XmlHandler& handler) {
  return XmlScanner(text, handler).document();
}

bool is_ordinary_xml(std::string_view text) {
  IdleHandler idle;
  return scan_ordinary_xml(text, idle);
}

}  // namespace hello::notif
