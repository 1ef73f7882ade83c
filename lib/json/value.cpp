#include "json/value.hpp"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"

namespace hello::json {
namespace {

void append_quoted(std::string& out, const std::string& text) {
  out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// `room` is the columns that are left on the line where the value begins. A `width` of 0 writes no blanks.
void append_value(std::string& out, const Value& value, std::size_t indent, std::size_t room,
                  std::size_t width) {
  if (value.is_string()) return append_quoted(out, value.text);
  if (!value.is_structured()) {
    out += value.text;
    return;
  }
  const std::string_view blank = width == 0 ? "" : " ";
  // The blanks after commas and colons add about a tenth.
  const bool fits = width == 0 || value.items.empty() || value.dump().size() * 11 / 10 <= room;
  out += value.is_object() ? '{' : '[';
  for (const Value& item : value.items) {
    if (&item != value.items.data()) out.append(",").append(fits ? blank : "");
    if (!fits) out.append("\n").append(indent + 2, ' ');
    const std::size_t start = out.size();
    if (value.is_object()) {
      append_quoted(out, item.name);
      out.append(":").append(blank);
    }
    const std::size_t left = width - std::min(width, indent + 2 + out.size() - start);
    append_value(out, item, indent + 2, fits ? SIZE_MAX : left, width);
  }
  if (!fits) out.append("\n").append(indent, ' ');
  out += value.is_object() ? '}' : ']';
}

}  // namespace

std::optional<long double> Value::to_number() const {
  if (is_integer()) return std::strtold(text.c_str(), nullptr);
  if (!is_number() && !is_string()) return std::nullopt;
  return to_double(trim(text));
}

const Value* Value::find(std::string_view member) const {
  if (!is_object()) return nullptr;
  const auto found =
      std::find_if(items.rbegin(), items.rend(), [&](const Value& item) { return item.name == member; });
  return found == items.rend() ? nullptr : &*found;
}

const Value* Value::at(std::string_view pointer) const {
  if (pointer.empty()) return this;
  const std::string_view step = pointer.substr(0, pointer.find('/', 1));
  const std::optional<std::uint64_t> index = to_unsigned(step.substr(1));
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (is_array() ? index == i : pointer_step(items[i].name) == step)
      return items[i].at(pointer.substr(step.size()));
  }
  return nullptr;
}

Value& Value::member(std::string_view member_name) {
  type = Type::kObject;
  text.clear();
  const auto found = std::ranges::find(items, member_name, &Value::name);
  return found != items.end() ? *found : items.emplace_back(Value{.name = std::string(member_name)});
}

Value& Value::set(std::string_view member_name, Value value) {
  value.name = member_name;
  Value& place = member(value.name);
  return place = std::move(value);
}

std::string Value::laid_out(std::size_t width) const {
  std::string out;
  append_value(out, *this, 0, 0, width);
  return out;
}

Value string(std::string_view text) {
  return {.type = Value::Type::kString, .text = std::string(text)};
}

Value integer(std::int64_t number) {
  return {.type = Value::Type::kNumber, .text = std::to_string(number)};
}

Value boolean(bool truth) {
  return {.type = Value::Type::kBoolean, .text = truth ? "true" : "false"};
}

Value array(std::vector<Value> items) {
  return {.type = Value::Type::kArray, .text = "", .items = std::move(items)};
}

Value object() {
  return {.type = Value::Type::kObject, .text = ""};
}

std::string pointer_step(std::string_view name) {
  std::string step = "/";
  for (const char c : name) step += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
  return step;
}

bool is_same_number(const Value& a, const Value& b) {
  if (a.text == b.text) return true;
  const std::optional<double> number = to_double(a.text);
  // Zero may have a sign.
  if (a.is_integer() && b.is_integer() && number != 0.0) return false;
  return number && number == to_double(b.text);
}

}  // namespace hello::json
