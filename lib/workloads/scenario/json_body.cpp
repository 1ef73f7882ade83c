#include "workloads/scenario/json_body.hpp"

#include <simdjson.h>

#include <charconv>
#include <utility>

namespace hello::load::scenario {
namespace {

namespace dom = simdjson::dom;

dom::parser& thread_parser() {
  thread_local dom::parser parser;
  return parser;
}

}  // namespace

bool JsonBody::is_valid() {
  if (std::exchange(is_parsed_, true)) return is_valid_;
  if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
  is_valid_ =
      !text_.empty() && thread_parser().parse(text_.data(), text_.size()).error() == simdjson::SUCCESS;
  return is_valid_;
}

JsonValue JsonBody::at(std::string_view pointer) {
  using enum JsonValue::Type;
  dom::element found;
  if (thread_parser().doc.root().at_pointer(pointer).get(found) != simdjson::SUCCESS) return {};
  const auto integer = [this](auto number) {
    const char* end = std::to_chars(std::begin(digits_), std::end(digits_), number).ptr;
    return JsonValue{kNumber, std::string_view(digits_, end), static_cast<long double>(number)};
  };
  switch (found.type()) {
    case dom::element_type::STRING:
      return {kString, found.get_string().value_unsafe()};
    case dom::element_type::INT64:
      return integer(found.get_int64().value_unsafe());
    case dom::element_type::UINT64:
      return integer(found.get_uint64().value_unsafe());
    case dom::element_type::DOUBLE:
      return {.type = kNumber, .number = found.get_double().value_unsafe()};
    case dom::element_type::BOOL:
      return {kBoolean, found.get_bool().value_unsafe() ? "true" : "false"};
    case dom::element_type::ARRAY:
      return {.type = kArray, .size = found.get_array().value_unsafe().size()};
    case dom::element_type::OBJECT:
      return {.type = kObject, .size = found.get_object().value_unsafe().size()};
    default:
      return {kNull};
  }
}

std::string JsonBody::json_at(std::string_view pointer) const {
  return simdjson::minify(thread_parser().doc.root().at_pointer(pointer).value());
}

}  // namespace hello::load::scenario
