#include "services/stubs/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/json_cursor.hpp"
#include "notif/json_text.hpp"

namespace hello::server::stubs {
namespace {

constexpr std::size_t kDeepestJsonNesting = 128;

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Json build(std::string_view text, Comments comments) {
    start_ = position_ = text.data();
    const char* end = text.data() + text.size();
    nlohmann::json::sax_parse(notif::JsonCursor{&position_}, notif::JsonCursor{&end}, this,
                              nlohmann::json::input_format_t::json, true, comments == Comments::kAllowed);
    return std::move(root_);
  }

  bool null() override { return add(Json::Type::kNull, "null"); }
  bool boolean(bool value) override { return add(Json::Type::kBoolean, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override {
    return add(Json::Type::kNumber, std::to_string(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return add(Json::Type::kNumber, std::to_string(value));
  }
  bool number_float(number_float_t, const string_t& text) override { return add(Json::Type::kNumber, text); }
  bool string(string_t& text) override { return add(Json::Type::kString, text); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return add(Json::Type::kObject, {}); }
  bool start_array(std::size_t) override { return add(Json::Type::kArray, {}); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(string_t& name) override {
    name_ = name;
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    // What comes before is the library's own code for the error, and what comes after may quote a password.
    const std::size_t from = message.find(' ') + 1;
    throw UsageError(printable(message.substr(from, message.find("; last read") - from)));
  }

 private:
  bool add(Json::Type type, std::string text) {
    Json& value = open_.empty() ? root_ : open_.back()->items.emplace_back();
    value = {type, static_cast<std::uint32_t>(position_ - start_ - 1), std::exchange(name_, {}),
             std::move(text)};
    if (!value.is_structured()) return true;
    if (open_.size() == kDeepestJsonNesting)
      throw UsageError("it is nested deeper than the limit of 128 levels");
    open_.push_back(&value);
    return true;
  }

  Json root_;
  std::vector<Json*> open_;
  std::string name_;
  const char* start_ = nullptr;
  const char* position_ = nullptr;
};

void append(std::string& out, const Json& value) {
  if (value.is_string()) return notif::append_json_string(out, value.text);
  out += value.is_object() ? "{" : value.is_array() ? "[" : std::string_view(value.text);
  for (const Json& item : value.items) {
    if (value.is_object()) {
      notif::append_json_string(out, item.name);
      out += ':';
    }
    append(out, item);
    out += ',';
  }
  if (value.is_structured()) notif::close_json(out, value.is_object() ? '}' : ']');
}

}  // namespace

const Json* Json::find(std::string_view member) const {
  if (!is_object()) return nullptr;
  const auto found =
      std::find_if(items.rbegin(), items.rend(), [&](const Json& item) { return item.name == member; });
  return found == items.rend() ? nullptr : &*found;
}

std::string Json::dump() const {
  std::string out;
  append(out, *this);
  return out;
}

Json parse_json(std::string_view text, Comments comments) {
  // The parser would take it for the end of the text.
  if (text.find('\0') != std::string_view::npos)
    throw UsageError("it holds a zero byte; save it as UTF-8 text");
  return TreeBuilder().build(text, comments);
}

bool is_same_number(std::string_view a, std::string_view b) {
  const auto is_integer = [](std::string_view text) {
    return text.find_first_of(".eE") == std::string_view::npos;
  };
  if (a == b || (is_integer(a) && is_integer(b))) return a == b;
  const auto value = to_double(a);
  return value && value == to_double(b);
}

}  // namespace hello::server::stubs
