#include "import/response_search.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "http/headers.hpp"
#include "json/document.hpp"
#include "workloads/http/decodings.hpp"
#include "workloads/http/html.hpp"
#include "workloads/scenario/capture.hpp"

namespace hello::load::import {
namespace {

using Decodings = std::vector<Decoding>;

/// A page past the limit for captures may still have a password field.
constexpr std::size_t kLargestPage = 8 * kMiB;

/// The decodings that turn `part` into `value`. `likely` come first, even if they change nothing, since the
/// next value may have a character that needs them.
std::optional<Decodings> decodings_for(std::string_view part, const std::string& value,
                                       const Decodings& likely) {
  using enum Decoding;
  for (const Decodings& way : {likely,
                               Decodings{},
                               {kPercent},
                               {kHtml},
                               {kJson},
                               {kHtml, kPercent},
                               {kJson, kPercent},
                               {kHtml, kJson},
                               {kPercent, kPercent},
                               {kJson, kJson}}) {
    std::optional<std::string> text(part);
    for (const Decoding decoding : way) text = text ? decoded(*text, decoding) : std::nullopt;
    Decodings found = way;
    if (text == value) return found;
    found.push_back(kBase64);
    if (text && decoded(*text, kBase64) == value) return found;
  }
  return std::nullopt;
}

}  // namespace

ResponseSearch::ResponseSearch(const RecordedResponse& response) {
  const std::string& body = response.body;
  // A server may set a cookie only for a user that lacks it, so the body comes first.
  const bool can_be_captured = body.size() <= scenario::kMaxInspectedBody;
  if (const std::optional<json::Value> tree = can_be_captured ? json::try_parse(body) : std::nullopt) {
    add_leaves(*tree, "");
  } else {
    if (can_be_captured) texts_.push_back({"regex", "", body});
    if (body.size() <= kLargestPage && body.find('<') != std::string::npos) read_page(body);
  }
  for (const auto& [name, value] : response.headers) {
    if (!iequals(name, "Set-Cookie")) {
      if (http::is_token(name)) texts_.push_back({"header", name, value});
      continue;
    }
    // Firefox joins these headers with line breaks.
    for (std::string_view line : split(value, '\n')) {
      const std::string cookie(trim(take_until(line, '=')));
      texts_.push_back({"cookie", cookie, std::string(trim(take_until(line, ';')))});
    }
  }
}

void ResponseSearch::add_leaves(const json::Value& value, const std::string& pointer) {
  if ((value.is_string() || value.is_number()) && value.text.size() >= kShortestDistinctValue)
    texts_.push_back({"json", pointer, value.text});
  for (std::size_t i = 0; i < value.items.size(); ++i)
    add_leaves(value.items[i],
               pointer + json::pointer_step(value.is_object() ? value.items[i].name : std::to_string(i)));
}

void ResponseSearch::read_page(std::string_view page) {
  for_each_element(page, [&](const HtmlElement& element) {
    const auto named = [&](std::string_view name) {
      const auto found = std::ranges::find(element.attributes, name, &HtmlElement::Attribute::name);
      return found == element.attributes.end() ? nullptr : &*found;
    };
    const HtmlElement::Attribute* label = named("name") != nullptr ? named("name") : named("id");
    if (named("name") != nullptr && named("type") != nullptr)
      fields_.emplace_back(label->value, named("type")->value);
    for (const HtmlElement::Attribute& each : element.attributes) {
      if (each.written.empty()) continue;
      Attribute& attribute = attributes_.emplace_back(
          Attribute{static_cast<std::size_t>(each.written.data() - page.data()), each.written.size()});
      if (label == nullptr || label == &each || label->written.empty()) continue;
      attribute.label = label->value;
      attribute.label_start = static_cast<std::size_t>(label->written.data() - page.data()) - 1;
      attribute.label_size = label->written.size() + 2;
    }
  });
}

const ResponseSearch::Attribute* ResponseSearch::attribute_around(const Text& text,
                                                                  std::string_view part) const {
  const auto start = static_cast<std::size_t>(part.data() - text.text.data());
  const auto found = std::ranges::find_if(attributes_, [&](const Attribute& each) {
    return start >= each.start && start + part.size() <= each.start + each.size;
  });
  return text.kind != "regex" || found == attributes_.end() ? nullptr : &*found;
}

std::optional<json::Value> ResponseSearch::capture_of(const Text& text, std::string_view part,
                                                      const std::string& value) const {
  const std::string_view whole = text.text;
  const std::string_view before(whole.data(), part.data());
  const Attribute* attribute = attribute_around(text, part);
  const bool begins_attribute = attribute != nullptr && attribute->start == before.size();
  Decodings likely;
  if (attribute != nullptr) likely.push_back(Decoding::kHtml);
  if (!begins_attribute && (before.ends_with('"') || before.ends_with('\'') || before.ends_with("&quot;")))
    likely.push_back(Decoding::kJson);
  if ((!begins_attribute && before.ends_with('=')) || text.kind == "cookie")
    likely.push_back(Decoding::kPercent);
  const std::optional<Decodings> decodings = decodings_for(part, value, likely);
  if (!decodings || part.size() > scenario::kMaxCapturedValue ||
      (text.kind == "cookie" && !http::is_token(text.key)))
    return std::nullopt;

  json::Value capture;
  if (text.kind != "regex") capture.set(text.kind, json::string(text.key));
  if (text.kind == "regex" || part != whole) {
    const std::string_view landmark =
        attribute != nullptr ? whole.substr(attribute->label_start, attribute->label_size) : "";
    const std::optional<std::string> pattern = pattern_for(whole, part, is_utf8(landmark) ? landmark : "");
    if (!pattern) return std::nullopt;
    capture.set("regex", json::string(*pattern));
  }
  json::Value names = json::array();
  for (const Decoding decoding : *decodings)
    names.items.push_back(json::string(decoding_names()[static_cast<std::size_t>(decoding)]));
  if (!names.items.empty()) capture.set("decode", names.items.size() == 1 ? names.items.front() : names);
  return capture;
}

std::optional<json::Value> ResponseSearch::find(std::string_view name, const std::string& value,
                                                bool in_pages) const {
  struct Place {
    int rank;
    const Text* text;
    std::string_view part;
  };
  std::vector<Place> places;
  const std::string padded = to_base64(value);
  for (const std::string& form : {value, padded, padded.substr(0, padded.find('='))}) {
    const std::string_view word = longest_word(form);
    for (const Text& text : texts_) {
      if (text.text.find(word) == std::string::npos) continue;
      for (const std::string_view part : spellings_of(form, text.text)) {
        if (!in_pages && (text.kind == "regex" || part != text.text)) continue;
        const Attribute* attribute = attribute_around(text, part);
        const bool is_the_field = attribute != nullptr && attribute->label == name;
        const bool is_whole =
            part.size() ==
            (attribute != nullptr && !attribute->label.empty() ? attribute->size : text.text.size());
        if (is_the_field || value.size() >= kShortestDistinctValue)
          places.push_back({is_the_field ? 0 : is_whole ? 1 : 2, &text, part});
      }
    }
  }
  std::ranges::stable_sort(places, {}, &Place::rank);
  for (const Place& place : places) {
    if (auto capture = capture_of(*place.text, place.part, value)) return capture;
  }
  return std::nullopt;
}

}  // namespace hello::load::import
