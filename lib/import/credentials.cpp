#include "import/credentials.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "import/shell_words.hpp"

namespace hello::load::import {
namespace {

/// Half of what a scenario may have, which leaves room for credentials.
constexpr std::size_t kMostCaptures = 500;
constexpr std::size_t kMostValuesOfCookie = 3;

bool is_tracking_cookie(std::string_view name) {
  static const RE2 kTracking(
      "_ga.*|_gid|_gcl.*|__utm.*|_fb[pc]|_hj.*|_pk_.*|_uet.*|_cl[cs]k|ajs_.*|amp_.*|mp_.*");
  return RE2::FullMatch(std::string(name), kTracking);
}

/// Such a header describes the request, and holds nothing that a server made up.
bool is_descriptive_header(std::string_view name) {
  static const RE2 kDescriptive("(?i)accept.*|content-.*|user-agent|origin|host|range");
  return RE2::FullMatch(std::string(name), kDescriptive);
}

bool is_word_character(char c) {
  return is_letter_or_digit(c) || c == '_' || c == '-';
}

/// The word that begins at `at`, which may be just after a percent-encoded character. Empty if none does.
std::string_view word_at(std::string_view text, std::size_t at) {
  const bool begins = at == 0 || (at >= 3 && text[at - 3] == '%') ||
                      (!is_word_character(text[at - 1]) && text[at - 1] != '%');
  text.remove_prefix(at);
  return begins ? std::string_view(text.begin(), std::ranges::find_if_not(text, is_word_character)) : "";
}

}  // namespace

Credentials::Credentials(Recording& recording)
    : recording_(recording),
      given_(recording.requests),
      created_ids_(find_created_ids(recording.requests, given_)) {}

bool Credentials::is_credential(std::string_view name, std::string_view value, bool is_parameter) const {
  if (value.empty() || value.find(kVariableMark) != std::string_view::npos) return false;
  return given_.is_password_field(name) ||
         (is_parameter ? is_secret_parameter(name, value) : is_secret_field(name, value));
}

std::optional<std::string> Credentials::created_id(std::string_view label, std::string_view value) {
  const auto id = std::find_if(created_ids_.rbegin(), created_ids_.rend(), [&](const CreatedId& each) {
    return each.step < step_ && each.is_meant_by(value, label, recording_.requests[step_].url.path());
  });
  if (id == created_ids_.rend()) return std::nullopt;
  auto variable = std::ranges::find_if(variables_, [&](const Variable& each) {
    return each.step == id->step && each.capture.dump() == id->capture.dump();
  });
  if (variable == variables_.end()) {
    variable = variables_.insert(variable,
                                 {.name = unused_name(id->name), .step = id->step, .capture = id->capture});
  }
  return "${" + variable->name + "}";
}

std::string Credentials::unused_name(std::string_view wanted) {
  static const RE2 kSeparators("[^a-z0-9]+");
  static const RE2 kEdges("^[_0-9]+|_+$");
  std::string base = to_lower(wanted.substr(0, 40));
  RE2::GlobalReplace(&base, kSeparators, "_");
  RE2::GlobalReplace(&base, kEdges, "");
  if (base.empty() || !is_utf8(base)) base = "secret";
  std::string name = base;
  for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}_{}", base, number);
  return name;
}

std::string Credentials::capture(std::string_view name, std::string_view value) {
  // A short value may mean something else in another field or step, so those are part of its key.
  const auto [known, is_new] = captures_by_value_.try_emplace(
      value.size() < kShortestDistinctValue ? fmt::format("{} {}={}", step_, name, value)
                                            : std::string(value));
  if (!is_new) return known->second;
  if (auto source = given_.source_of(name, std::string(value), step_)) {
    known->second = unused_name(name);
    variables_.push_back(
        {.name = known->second, .step = source->step, .capture = std::move(source->capture)});
  }
  return known->second;
}

std::optional<std::string> Credentials::given(std::string_view name, std::string_view value) {
  if (auto id = created_id(name, value)) return id;
  if (!looks_generated(value) && !(given_.is_hidden_field(name) && std::ranges::any_of(value, is_digit)))
    return std::nullopt;
  if (variables_.size() >= kMostCaptures && !captures_by_value_.contains(value)) {
    recording_.leave_out(
        fmt::format("Captures past the first {}, so these send recorded values", kMostCaptures),
        describe(recording_.requests[step_]));
    return std::nullopt;
  }
  const std::string variable = capture(name.empty() ? "id" : name, value);
  return variable.empty() ? std::nullopt : std::optional("${" + variable + "}");
}

std::string Credentials::hide(std::string_view name, std::string_view value) {
  std::string& known = names_by_value_[std::string(value)];
  if (known.empty()) known = capture(name, value);
  if (known.empty()) {
    known = unused_name(name);
    // The prefix keeps a field such as `pwd` from reading a variable that every shell sets.
    Variable variable{known, "SCENARIO_",
                      fmt::format("{} in {}", name, describe(recording_.requests[step_]))};
    for (const char c : known) variable.environment_name += static_cast<char>(std::toupper(c));
    variables_.push_back(std::move(variable));
  }
  return "${" + known + "}";
}

std::string Credentials::shell_variable(std::string_view marked_name) {
  const bool is_escaped = marked_name.ends_with(kEncodedVariable);
  const std::string name(marked_name.substr(0, marked_name.find(kEncodedVariable)));
  auto variable = std::ranges::find_if(variables_, [&](const Variable& each) {
    return each.environment_name == name && each.is_escaped == is_escaped;
  });
  if (variable == variables_.end()) {
    variable = variables_.insert(variable, {.name = unused_name(name),
                                            .environment_name = name,
                                            .purpose = "as in the commands",
                                            .is_escaped = is_escaped});
  }
  return "${" + variable->name + "}";
}

const std::pair<const std::string, std::string>* Credentials::credential_at(std::string_view text) const {
  const std::pair<const std::string, std::string>* longest = nullptr;
  const std::string_view start = text.substr(0, kShortestDistinctValue);
  if (start.size() < kShortestDistinctValue) return nullptr;
  for (auto each = names_by_value_.lower_bound(start);
       each != names_by_value_.end() && each->first.starts_with(start); ++each) {
    if (text.starts_with(each->first)) longest = &*each;
  }
  return longest;
}

std::string Credentials::literal(std::string_view text, bool finds_given_words) {
  const std::string_view whole = text;
  std::string written;
  while (!text.empty()) {
    const auto* known = credential_at(text);
    const std::string_view word = finds_given_words ? word_at(whole, whole.size() - text.size()) : "";
    const std::size_t mark = kVariableMark.size();
    const std::size_t name_end = text.starts_with(kVariableMark) ? text.find(kVariableMark, mark) : 0;
    std::size_t size = 1;
    if (known != nullptr) {
      written += "${" + known->second + "}";
      size = known->first.size();
    } else if (name_end > mark && name_end != std::string_view::npos) {
      written += shell_variable(text.substr(mark, name_end - mark));
      size = name_end + mark;
    } else if (const auto variable = looks_generated(word) ? given("", word) : std::nullopt) {
      written += *variable;
      size = word.size();
    } else {
      written.append(text.starts_with("${") ? 2 : 1, text[0]);
    }
    text.remove_prefix(size);
  }
  return written;
}

std::string Credentials::struck_out(std::string text) const {
  for (const auto& [value, name] : names_by_value_) {
    if (value.size() < kShortestDistinctValue) continue;
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos;)
      text.replace(at, value.size(), "***");
  }
  return text;
}

std::string Credentials::field(std::string_view name, std::string_view value) {
  if (is_credential(name, value, false)) return hide(name.empty() ? "token" : name, value);
  const std::optional<std::string> id = given(name, value);
  return id ? *id : free_text(value);
}

std::string Credentials::free_text(std::string_view text) {
  std::string written;
  const char* copied = text.data();
  for (const std::string_view secret : secrets_in(text)) {
    if (secret.find(kVariableMark) != std::string_view::npos) continue;
    written += literal({copied, secret.data()}, /*finds_given_words=*/true);
    written += hide("secret", secret);
    copied = secret.data() + secret.size();
  }
  return written + literal({copied, text.data() + text.size()}, /*finds_given_words=*/true);
}

std::string Credentials::encoded_fields(std::string_view text) {
  std::string written;
  while (!text.empty()) {
    const std::string_view whole = text.substr(0, text.find('&'));
    std::string_view value = whole;
    const std::string_view name = take_until(value, '=');
    const std::string decoded = http::form_decoded(value);
    if (is_credential(http::form_decoded(name), decoded, true) || holds_secret(decoded) ||
        (decoded.size() >= kShortestDistinctValue && names_by_value_.contains(decoded))) {
      written += literal(name) + "=";
      written += hide(http::form_decoded(name), decoded);
    } else if (const std::optional<std::string> id = given(http::form_decoded(name), decoded)) {
      written += literal(name) + "=" + *id;
    } else {
      written += literal(whole, /*finds_given_words=*/true);
    }
    if (whole.size() < text.size()) written += '&';
    take_until(text, '&');
  }
  return written;
}

std::string Credentials::target(std::string_view text) {
  const std::string path(http::path_of(text));
  for (const std::string_view secret : secrets_in(path)) {
    if (secret.find(kVariableMark) == std::string_view::npos) hide("token", secret);
  }
  std::string written;
  std::size_t done = 0;
  std::string before;
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    const std::string segment = http::percent_decoded(path.substr(start, end - start));
    std::optional<std::string> id = created_id(before, segment);
    if (!id) id = given("", segment);
    std::size_t id_end = end;
    // As in `/orders/7.json`.
    if (const std::size_t dot = path.find('.', start); !id && dot < end) {
      id = created_id(before, path.substr(start, dot - start));
      id_end = dot;
    }
    if (!id && may_be_created(recording_.requests, step_, before, segment)) {
      recording_.leave_out(
          "Captures for IDs that a POST may have made but did not give, so these send recorded ones",
          describe(recording_.requests[step_]));
    }
    // In `/orders/edit/7`, the word that counts is not the last.
    static const RE2 kAction("(?i)edit|view|show|details?|update|delete|get");
    if (!RE2::FullMatch(segment, kAction)) before = segment;
    if (id) {
      written += free_text(path.substr(done, start - done)) + *id;
      done = id_end;
    }
  }
  written += free_text(path.substr(done));
  return path == text ? written : written + "?" + encoded_fields(http::query_of(text));
}

/// A page's script may write a cookie anew for each request, and nobody would set a hundred variables.
std::string Credentials::cookie_value(std::string_view name, std::string_view value) {
  std::vector<std::string>& earlier = cookie_variables_[std::string(name)];
  const bool is_new = !names_by_value_.contains(value) && capture(name, value).empty();
  if (is_new && earlier.size() == kMostValuesOfCookie && recording_.requests[step_].response) {
    recording_.leave_out("Later values of a cookie that keeps changing", std::string(name));
    return earlier.back();
  }
  std::string variable = hide(name, value);
  if (is_new) earlier.push_back(variable);
  return variable;
}

std::optional<std::string> Credentials::cookies(std::string_view header_value) {
  std::string written;
  for (std::string_view value : split(header_value, ';')) {
    const bool has_name = value.find('=') != std::string_view::npos;
    const std::string_view name = has_name ? take_until(value, '=') : "cookie";
    if (is_tracking_cookie(name)) recording_.leave_out("Tracking cookies", std::string(name));
    if (value.empty() || is_tracking_cookie(name) || given_.was_cookie_set_before(name, step_)) continue;
    written.append(written.empty() ? "" : "; ").append(has_name ? literal(name) + "=" : "");
    written +=
        value.find(kVariableMark) == std::string_view::npos ? cookie_value(name, value) : literal(value);
  }
  return written.empty() ? std::nullopt : std::optional(written);
}

std::optional<std::string> Credentials::header(std::string_view name, std::string_view value) {
  if (iequals(name, "Cookie")) return cookies(value);
  if (is_descriptive_header(name) && !holds_secret(value)) return literal(value);
  if (!iequals(name, "Authorization") || value.find(' ') == std::string_view::npos)
    return is_credential(name, value, true) ? hide(name, value) : field(name, value);
  const std::string_view scheme = take_until(value, ' ');
  if (value.find(kVariableMark) != std::string_view::npos) return literal(scheme) + " " + literal(value);
  return literal(scheme) + " " +
         hide(iequals(scheme, "Basic") ? "base64 of user:password" : "token", trim(value));
}

}  // namespace hello::load::import
