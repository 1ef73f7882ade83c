#include "import/given_values.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace hello::load::import {
namespace {

std::uint32_t hash_of_word(std::string_view word) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(word));
}

std::string all_that_is_sent(const RecordedRequest& request) {
  std::string sent = request.url.target + "\n" + request.body.value_or("");
  sent += http::form_decoded(request.url.target) + http::form_decoded(request.body.value_or(""));
  for (const auto& header : request.headers) sent += header.second + "\n";
  for (const Part& part : request.parts) sent += part.value + "\n";
  return sent;
}

}  // namespace

bool looks_generated(std::string_view value) {
  bool has_random_word = false;
  for_each_word(value, [&](std::string_view word) {
    const auto capitals = std::ranges::count_if(word, [](char c) { return c != to_lower(c); });
    has_random_word |= (word.size() >= 6 && std::ranges::any_of(word, is_digit)) ||
                       (word.size() >= 16 && capitals >= 5 && std::cmp_less(capitals, word.size()));
  });
  return has_random_word && value.size() >= kShortestDistinctValue &&
         value.find_first_of(" \n") == std::string_view::npos;
}

GivenValues::GivenValues(const std::vector<RecordedRequest>& requests) {
  exchanges_.reserve(requests.size());
  for (const RecordedRequest& request : requests) {
    exchanges_.push_back({all_that_is_sent(request)});
    if (request.response) read_response(*request.response, exchanges_.back());
  }
}

void GivenValues::read_response(const RecordedResponse& response, Exchange& exchange) {
  const ResponseSearch& search = exchange.response.emplace(response);
  for (const ResponseSearch::Text& text : search.texts()) {
    for_each_word(text.text, [&](std::string_view word) { exchange.words.push_back(hash_of_word(word)); });
    if (text.kind == "cookie") cookies_.emplace(text.key, exchanges_.size() - 1);
  }
  std::ranges::sort(exchange.words);
  for (const auto& [name, type] : search.fields()) {
    if (iequals(type, "password")) password_fields_.insert(name);
    if (iequals(type, "hidden")) hidden_fields_.insert(name);
  }
}

std::size_t GivenValues::first_use(std::string_view value, std::size_t end) const {
  std::size_t step = 0;
  while (step < end && exchanges_[step].sent.find(value) == std::string::npos) ++step;
  return step;
}

std::optional<GivenValues::Source> GivenValues::source_of(std::string_view name, const std::string& value,
                                                          std::size_t step) const {
  const bool is_short = value.size() < kShortestDistinctValue;
  if (is_short && !is_hidden_field(name)) return std::nullopt;
  const std::uint32_t plain = hash_of_word(longest_word(value));
  const std::uint32_t in_base64 = hash_of_word(longest_word(to_base64(value)));
  // People choose passwords, and a page may have the same word by chance.
  static const Regex kPassword("(?i)pass|pw");
  const bool is_password = is_password_field(name) || kPassword.occurs_in(name);
  std::optional<std::size_t> end;  // Finding it is slow, and most values are in no response.
  for (std::size_t i = step; i-- > 0;) {
    const Exchange& exchange = exchanges_[i];
    if (!std::ranges::binary_search(exchange.words, plain) &&
        !std::ranges::binary_search(exchange.words, in_base64))
      continue;
    if (!end) end = is_short ? step : first_use(value, step);
    if (i >= *end) continue;
    if (auto capture = exchange.response->find(name, value, /*in_pages=*/!is_password))
      return Source{i, std::move(*capture)};
  }
  return std::nullopt;
}

bool GivenValues::was_cookie_set_before(std::string_view name, std::size_t step) const {
  const auto cookie = cookies_.find(name);
  return cookie != cookies_.end() && cookie->second < step;
}

}  // namespace hello::load::import
