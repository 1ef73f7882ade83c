#include "json/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "json/cursor.hpp"

namespace hello::json {
namespace {

std::size_t line_at(std::string_view text, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

/// The cause in one of nlohmann's errors, without the text that it quotes.
std::string cause_of(const nlohmann::json::exception& error) {
  constexpr int kNumberOverflow = 406;
  if (error.id == kNumberOverflow) return "the number is too large";
  const std::string_view whole = error.what();
  const std::string_view message = whole.substr(0, whole.find("; last read"));
  const std::size_t dash = message.find(" - ");
  return dash == std::string_view::npos ? "unexpected end of input" : printable(message.substr(dash + 3));
}

}  // namespace

Error::Error(const Document& source, std::size_t offset, const std::string& problem)
    : UsageError(source.text_.find('\n') == std::string_view::npos
                     ? problem
                     : fmt::format("line {}: {}", line_at(source.text_, offset), problem)),
      document(&source),
      line(line_at(source.text_, offset)),
      detail(problem) {}

/// Receives the events of nlohmann's parser, whose own tree would round numbers and forget places.
class Document::Builder {
 public:
  Builder(Document& document, const std::vector<std::string_view>& path,
          const std::function<void(const Node&)>& take)
      : document_(document), text_(document.text_), path_(path), take_(take), position_(text_.data()) {}

  void build() {
    // The parser would take it for the end of the text.
    if (const std::size_t zero = text_.find('\0'); zero != std::string_view::npos)
      throw Error(document_, zero, "not valid JSON: it holds a zero byte; save it as UTF-8 text");
    const char* end = text_.data() + text_.size();
    nlohmann::json::sax_parse(Cursor{&position_}, Cursor{&end}, this, nlohmann::json::input_format_t::json,
                              true, document_.rules_.allows_comments);
  }

  bool null() { return add(Value::Type::kNull, "null"); }
  bool boolean(bool truth) { return add(Value::Type::kBoolean, truth ? "true" : "false"); }
  bool number_unsigned(std::uint64_t number) { return add(Value::Type::kNumber, std::to_string(number)); }
  /// Only an integer with a minus sign comes here.
  bool number_integer(std::int64_t number) {
    return add(Value::Type::kNumber, number == 0 ? "-0" : std::to_string(number));
  }
  bool number_float(double, std::string digits) {
    std::ranges::replace(digits, ',', '.');  // The parser has put in the decimal sign of the locale.
    return add(Value::Type::kNumber, std::move(digits));
  }
  bool string(const std::string& text) { return add(Value::Type::kString, text); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  bool start_object(std::size_t) { return add(Value::Type::kObject, {}); }
  bool start_array(std::size_t) { return add(Value::Type::kArray, {}); }

  bool key(const std::string& name) {
    name_ = name;
    name_offset_ = offset();
    return true;
  }

  bool end_array() {
    open_.back()->items.shrink_to_fit();
    open_.pop_back();
    return true;
  }

  bool end_object() {
    Value& closed = *open_.back();
    if (!document_.rules_.allows_repeats) refuse_repeats(closed);
    if (is_to_be_taken()) {
      take_(Node(document_, closed));
      closed.items.clear();
    }
    return end_array();
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
    const std::size_t column = offset() - text_.substr(0, offset()).rfind('\n');
    throw Error(
        document_, offset(),
        fmt::format("not valid JSON at column {}: {}; {}", column, cause_of(error), document_.rules_.advice));
  }

 private:
  /// Of the last character read, which after a number is the one that ends it.
  std::size_t offset() const { return std::max<std::size_t>(position_ - text_.data(), 1) - 1; }

  bool add(Value::Type type, std::string text) {
    const std::size_t place = !open_.empty() && open_.back()->is_object() ? name_offset_ : offset();
    Value added{type, static_cast<std::uint32_t>(place), std::exchange(name_, {}), std::move(text)};
    Value& value = open_.empty() ? document_.root_ = std::move(added)
                                 : open_.back()->items.emplace_back(std::move(added));
    if (!value.is_structured()) return true;
    if (open_.size() == document_.rules_.deepest)
      throw Error(document_, offset(),
                  fmt::format("nested deeper than the limit of {} levels", open_.size()));
    open_.push_back(&value);
    return true;
  }

  bool is_to_be_taken() const {
    // Around it are the root and one value for each name.
    if (!take_ || open_.size() != path_.size() + 2 || !open_[path_.size()]->is_array()) return false;
    return std::equal(path_.begin(), path_.end(), open_.begin() + 1,
                      [](std::string_view name, const Value* value) { return value->name == name; });
  }

  void refuse_repeats(const Value& closed) const {
    std::set<std::string_view> names;
    for (const Value& member : closed.items) {
      if (!names.insert(member.name).second) document_.refuse(member, "this member is given twice; keep one");
    }
  }

  Document& document_;
  std::string_view text_;
  const std::vector<std::string_view>& path_;
  const std::function<void(const Node&)>& take_;
  const char* position_;
  std::vector<Value*> open_;
  std::string name_;
  std::size_t name_offset_ = 0;
};

Document::Document(std::string_view text, const Rules& rules, const std::vector<std::string_view>& path,
                   const std::function<void(const Node&)>& take)
    : text_(text), rules_(rules) {
  Builder(*this, path, take).build();
}

void Document::refuse(const Value& value, std::string_view problem) const {
  // Offsets grow through the text, so they lead to the value, and no reader has to carry a path.
  std::string path;
  for (const Value* outer = &root_; outer->offset < value.offset;) {
    const auto after = std::ranges::upper_bound(outer->items, value.offset, {}, &Value::offset);
    if (after == outer->items.begin()) break;
    const Value& inner = *(after - 1);
    path +=
        "/" + (outer->is_array() ? std::to_string(&inner - outer->items.data()) : printable(inner.name, 60));
    outer = &inner;
  }
  throw Error(*this, value.offset,
              path.empty() ? std::string(problem) : fmt::format("{}: {}", path, problem));
}

Value parse(std::string_view text, const Rules& rules) {
  Document document(text, rules);
  return std::move(document.root_);
}

std::optional<Value> try_parse(std::string_view text, const Rules& rules) {
  try {
    return parse(text, rules);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace hello::json
