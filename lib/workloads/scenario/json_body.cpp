#include "workloads/scenario/json_body.hpp"

#include <simdjson.h>

#include <charconv>
#include <utility>

#include "json/document.hpp"

namespace hello::load::scenario {
namespace {

namespace dom = simdjson::dom;

constexpr json::Rules kBodyRules{.deepest = simdjson::DEFAULT_MAX_DEPTH};

dom::parser& thread_parser() {
  thread_local dom::parser parser;
  return parser;
}

/// The text at `pointer`, minified. Empty if a name on the way to it is written with an escape.
std::optional<std::string> written_at(std::string_view body, std::string_view pointer) {
  thread_local simdjson::ondemand::parser parser;
  const simdjson::padded_string padded(body);
  simdjson::ondemand::document document;
  std::string_view written;
  if (parser.iterate(padded).get(document) != simdjson::SUCCESS ||
      simdjson::to_json_string(document.at_pointer(pointer)).get(written) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  std::string minified(written.size() + simdjson::SIMDJSON_PADDING, ' ');
  std::size_t size = 0;
  if (simdjson::minify(written.data(), written.size(), minified.data(), size) != simdjson::SUCCESS)
    return std::nullopt;
  minified.resize(size);
  return minified;
}

JsonValue summary_of(const json::Value* value) {
  if (value == nullptr) return {};
  const bool has_text = value->is_number() ? value->is_integer() : !value->is_null();
  return {value->type, has_text ? std::string_view(value->text) : "",
          value->is_number() ? value->to_number().value_or(0) : 0, value->items.size()};
}

}  // namespace

bool JsonBody::is_valid() {
  if (std::exchange(is_parsed_, true)) return is_valid_;
  if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
  if (text_.empty()) return false;
  const simdjson::error_code error = thread_parser().parse(text_.data(), text_.size()).error();
  // simdjson refuses an integer of more than 64 bits, with an error that depends on its version.
  if (error != simdjson::SUCCESS) tree_ = json::try_parse(text_, kBodyRules);
  is_valid_ = error == simdjson::SUCCESS || tree_;
  return is_valid_;
}

JsonValue JsonBody::at(std::string_view pointer) {
  using enum JsonValue::Type;
  if (tree_) return summary_of(tree_->at(pointer));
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
  if (tree_) return tree_->at(pointer)->dump();
  // simdjson's tree has rounded the numbers.
  if (auto written = pointer.empty() ? std::nullopt : written_at(text_, pointer)) return std::move(*written);
  const std::optional<json::Value> tree = json::try_parse(text_, kBodyRules);
  const json::Value* value = tree ? tree->at(pointer) : nullptr;
  return value != nullptr ? value->dump() : "";
}

}  // namespace hello::load::scenario
