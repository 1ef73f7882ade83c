#include "import/credentials.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cctype>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "import/shell_words.hpp"

namespace hello::load::import {
namespace {

bool is_tracking_cookie(std::string_view name) {
  static const RE2 kTracking(
      "_ga.*|_gid|_gcl.*|__utm.*|_fb[pc]|_hj.*|_pk_.*|_uet.*|_cl[cs]k|ajs_.*|amp_.*|mp_.*");
  return RE2::FullMatch(std::string(name), kTracking);
}

/// The names of the fields that the recorded pages hide as they are typed.
std::set<std::string, std::less<>> password_fields(const Recording& recording) {
  static const RE2 kInput(R"((?i)(<input\s(?:[^<>]*\s)?type\s*=\s*["']?password\b[^<>]*))");
  static const RE2 kName(R"((?i)\sname\s*=\s*["']?([^\s"']+))");
  std::set<std::string, std::less<>> names;
  for (const RecordedRequest& request : recording.requests) {
    if (!request.response) continue;
    re2::StringPiece page(request.response->body);
    for (std::string tag, name; RE2::FindAndConsume(&page, kInput, &tag);) {
      if (RE2::PartialMatch(tag, kName, &name)) names.insert(name);
    }
  }
  return names;
}

}  // namespace

Credentials::Credentials(Recording& recording)
    : recording_(recording),
      password_fields_(password_fields(recording)),
      created_ids_(find_created_ids(recording.requests)) {}

bool Credentials::is_credential(std::string_view name, std::string_view value, bool is_parameter) const {
  if (value.empty() || value.find(kVariableMark) != std::string_view::npos) return false;
  return password_fields_.contains(name) ||
         (is_parameter ? is_secret_parameter(name, value) : is_secret_field(name, value));
}

std::optional<std::string> Credentials::created_id(std::string_view value, std::string_view path_before) {
  const auto id = std::find_if(created_ids_.rbegin(), created_ids_.rend(), [&](const CreatedId& each) {
    return each.step < step_ && each.value == value &&
           (each.only_after.empty() || each.only_after == path_before);
  });
  if (id == created_ids_.rend()) return std::nullopt;
  auto variable = std::ranges::find_if(variables_, [&](const Variable& each) {
    return each.step == id->step && each.capture_place == id->pointer;
  });
  if (variable == variables_.end()) {
    variable = variables_.insert(variable, {.name = unused_name(id->name),
                                            .step = id->step,
                                            .capture_kind = "json",
                                            .capture_place = id->pointer});
  }
  return "${" + variable->name + "}";
}

std::string Credentials::unused_name(std::string_view wanted) const {
  static const RE2 kSeparators("[^a-z0-9]+");
  static const RE2 kEdges("^[_0-9]+|_+$");
  std::string base = to_lower(wanted.substr(0, 40));
  RE2::GlobalReplace(&base, kSeparators, "_");
  RE2::GlobalReplace(&base, kEdges, "");
  if (base.empty() || !std::ranges::all_of(base, [](char c) { return c > 0; })) base = "secret";
  std::string name = base;
  for (int number = 2; std::ranges::count(variables_, name, &Variable::name) != 0; ++number)
    name = fmt::format("{}_{}", base, number);
  return name;
}

std::string Credentials::hide(std::string_view name, std::string_view value) {
  const auto [known, is_new] = names_by_value_.try_emplace(std::string(value));
  if (is_new) {
    Variable variable{.name = unused_name(name)};
    // A response can have given the value only before any request sent it.
    std::size_t first_use = 0;
    while (first_use < step_ && !sends(recording_.requests[first_use], value)) ++first_use;
    for (std::size_t i = first_use; i-- > 0 && value.size() >= kShortestDistinctValue;) {
      const std::optional<RecordedResponse>& response = recording_.requests[i].response;
      const auto capture = response ? find_capture(*response, name, known->first) : std::nullopt;
      if (!capture) continue;
      variable.step = i;
      std::tie(variable.capture_kind, variable.capture_place) = *capture;
      break;
    }
    if (variable.capture_kind.empty()) {
      // The prefix keeps a field such as `pwd` from reading a variable that every shell sets.
      variable.environment_name = "SCENARIO_";
      for (const char c : variable.name) variable.environment_name += static_cast<char>(std::toupper(c));
      variable.purpose = fmt::format("{} in {}", name, describe(recording_.requests[step_]));
    }
    known->second = variable.name;
    variables_.push_back(std::move(variable));
  }
  return "${" + known->second + "}";
}

std::string Credentials::shell_variable(std::string_view environment_name) {
  auto variable = std::ranges::find(variables_, environment_name, &Variable::environment_name);
  if (variable == variables_.end()) {
    variable = variables_.insert(
        variable, {unused_name(environment_name), std::string(environment_name), "as in the commands"});
  }
  return "${" + variable->name + "}";
}

std::string Credentials::literal(std::string_view text) {
  std::string written;
  while (!text.empty()) {
    const auto known = std::ranges::find_if(names_by_value_, [&](const auto& entry) {
      return entry.first.size() >= kShortestDistinctValue && text.starts_with(entry.first);
    });
    const std::size_t mark = kVariableMark.size();
    const std::size_t name_end = text.starts_with(kVariableMark) ? text.find(kVariableMark, mark) : 0;
    std::size_t size = 1;
    if (known != names_by_value_.end()) {
      written += "${" + known->second + "}";
      size = known->first.size();
    } else if (name_end > mark && name_end != std::string_view::npos) {
      written += shell_variable(text.substr(mark, name_end - mark));
      size = name_end + mark;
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
  const std::optional<std::string> id = created_id(value);
  return id ? *id : free_text(value);
}

std::string Credentials::free_text(std::string_view text) {
  std::string written;
  const char* copied = text.data();
  for (const std::string_view secret : secrets_in(text)) {
    if (secret.find(kVariableMark) != std::string_view::npos) continue;
    written += literal({copied, secret.data()});
    written += hide("secret", secret);
    copied = secret.data() + secret.size();
  }
  return written + literal({copied, text.data() + text.size()});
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
    } else if (const std::optional<std::string> id = created_id(decoded)) {
      written += literal(name) + "=" + *id;
    } else {
      written += literal(whole);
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
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    if (const auto id =
            created_id(path.substr(start, end - start), std::string_view(path).substr(0, start))) {
      written += free_text(path.substr(done, start - done)) + *id;
      done = end;
    }
  }
  written += free_text(path.substr(done));
  return path == text ? written : written + "?" + encoded_fields(http::query_of(text));
}

bool Credentials::was_set_earlier(std::string_view cookie_name) const {
  for (std::size_t i = 0; i < step_; ++i) {
    if (!recording_.requests[i].response) continue;
    for (const auto& [name, value] : recording_.requests[i].response->headers) {
      if (!iequals(name, "Set-Cookie")) continue;
      // Firefox joins these headers with line breaks.
      for (std::string_view line : split(value, '\n')) {
        if (trim(take_until(line, '=')) == cookie_name) return true;
      }
    }
  }
  return false;
}

std::optional<std::string> Credentials::cookies(std::string_view header_value) {
  std::string written;
  for (std::string_view value : split(header_value, ';')) {
    const bool has_name = value.find('=') != std::string_view::npos;
    const std::string_view name = has_name ? take_until(value, '=') : "cookie";
    if (is_tracking_cookie(name)) recording_.leave_out("Tracking cookies", std::string(name));
    if (value.empty() || is_tracking_cookie(name) || was_set_earlier(name)) continue;
    written.append(written.empty() ? "" : "; ").append(has_name ? literal(name) + "=" : "");
    written += value.find(kVariableMark) == std::string_view::npos ? hide(name, value) : literal(value);
  }
  return written.empty() ? std::nullopt : std::optional(written);
}

std::optional<std::string> Credentials::header(std::string_view name, std::string_view value) {
  if (iequals(name, "Cookie")) return cookies(value);
  if (!iequals(name, "Authorization") || value.find(' ') == std::string_view::npos)
    return is_credential(name, value, true) ? hide(name, value) : field(name, value);
  const std::string_view scheme = take_until(value, ' ');
  if (value.find(kVariableMark) != std::string_view::npos) return literal(scheme) + " " + literal(value);
  return literal(scheme) + " " +
         hide(iequals(scheme, "Basic") ? "base64 of user:password" : "token", trim(value));
}

}  // namespace hello::load::import
