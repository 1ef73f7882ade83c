#include "services/stubs/candidate.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/inflater.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::server::stubs {

Candidate::~Candidate() {
  if (has_read_form_) scratch_.form.clear();
}

std::string_view Candidate::url_for(const UrlPattern& pattern) {
  if (!pattern.includes_query || request.query.empty()) return request.path;
  if (!std::exchange(has_read_url_, true))
    scratch_.url.assign(request.path).append("?").append(request.query);
  return scratch_.url;
}

bool Candidate::has_url(const UrlPattern& pattern) {
  if (pattern.regex) return pattern.regex->matches(url_for(pattern));
  return pattern.text.empty() || pattern.text == url_for(pattern);
}

bool Candidate::matches(const Condition& condition, std::optional<std::string_view> value) {
  Subject subject(value, allowance_);
  return condition.matcher(subject);
}

bool Candidate::any_matches(const Condition& condition, const Fields& fields) {
  for (const Fields::Field& field : fields) {
    if (field.name == condition.name && matches(condition, field.value)) return true;
  }
  return !fields.find(condition.name) && matches(condition, std::nullopt);
}

bool Candidate::any_header_matches(const Condition& condition) {
  const http::Headers& headers = request.headers;
  for (const auto [name, value] : headers) {
    if (iequals(name, condition.name) && matches(condition, value)) return true;
  }
  return !headers.find(condition.name) && matches(condition, std::nullopt);
}

std::string_view Candidate::body() {
  if (inflated_) return *inflated_;
  const std::string_view coding = request.headers.find("Content-Encoding").value_or("");
  if (request.body.empty() || !(iequals(coding, "gzip") || iequals(coding, "x-gzip"))) return request.body;
  const auto claim = [this](std::size_t size) {
    if (!inflated_memory_.try_set(size)) throw HttpError{503, kNoMemory};
  };
  try {
    if (Inflater().inflate_all(request.body, 16 * kMiB, inflated_.emplace(), claim)) return *inflated_;
  } catch (const UsageError& error) {
    throw UsageError(std::string("the body is not valid gzip: ") + error.what());
  }
  throw HttpError{413, "a stub compares this body, and it inflates past the limit of 16 MiB for that"};
}

std::string_view Candidate::form_body() {
  std::string_view type = request.headers.find("Content-Type").value_or("");
  if (!iequals(trim(take_until(type, ';')), "application/x-www-form-urlencoded")) return {};
  if (body().size() > kMiB)
    throw HttpError{413, "a stub compares this form, and it is over the limit of 1 MiB for that"};
  return body();
}

bool Candidate::meets(const Condition& condition, const UrlPattern& url) {
  switch (condition.part) {
    case Condition::Part::kPathParameter:
      return url.regex &&
             matches(condition, http::percent_decoded(url.regex->group(request.path, condition.group)));
    case Condition::Part::kQueryParameter:
      if (!std::exchange(has_read_query_, true)) scratch_.query.read_urlencoded(request.query);
      return any_matches(condition, scratch_.query);
    case Condition::Part::kHeader:
      return any_header_matches(condition);
    case Condition::Part::kCookie:
      if (!std::exchange(has_read_cookies_, true)) scratch_.cookies.read_cookies(request.headers);
      return any_matches(condition, scratch_.cookies);
    case Condition::Part::kFormParameter:
      if (!std::exchange(has_read_form_, true)) scratch_.form.read_urlencoded(form_body());
      return any_matches(condition, scratch_.form);
    case Condition::Part::kBody:
      break;
  }
  // As in WireMock, an empty body counts as a missing one.
  if (!body_) body_.emplace(body().empty() ? std::nullopt : std::optional(body()), allowance_);
  return condition.matcher(*body_);
}

}  // namespace hello::server::stubs
