#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "base/regex.hpp"
#include "http/server/exchange.hpp"
#include "http/url.hpp"
#include "services/echo/dribble.hpp"
#include "services/stubs/subject.hpp"

namespace hello::server::stubs {

/// What a stub asks of one part of a request, other than its method and URL.
struct Condition {
  enum class Part { kPathParameter, kQueryParameter, kHeader, kCookie, kFormParameter, kBody };

  Part part;
  std::string name;
  Matcher matcher;
  std::string wording;  ///< For a 404: the matcher as the file has it, or nothing if it may hold a secret.
  int group = 0;        ///< Of a path parameter, in the URL's regular expression.
};

struct UrlPattern {
  std::string text;  ///< As the file has it. Empty for any URL.
  bool includes_query = false;
  std::optional<Regex> regex;  ///< Without one, the URL must equal `text`.

  bool is_plain() const { return !regex && !text.empty(); }
  /// Of a plain URL.
  std::string_view path() const { return http::path_of(text); }
};

struct RequestPattern {
  std::string method;  ///< Empty for any.
  bool takes_head_too = false;
  UrlPattern url;
  std::vector<Condition> conditions;  ///< The cheapest first.
};

struct Reply {
  int status = 200;
  std::string content_type;
  http::Headers headers;
  std::shared_ptr<const std::string> body;
  std::function<Duration(Random&)> draw_delay;  ///< If set, it replaces the lag.
  std::optional<Dribble> dribble;
  http::Response::Delivery delivery = http::Response::Delivery::kNormal;
};

/// A stub's part in a scenario, which is a state that stubs share.
struct ScenarioStep {
  std::string scenario;  ///< Empty if it has no part in one.
  std::optional<std::string> required_state;
  std::optional<std::string> new_state;
};

struct Stub {
  std::string label;  ///< Its file and line, and its name if it has one. Printable.
  int priority = 5;
  RequestPattern request;
  Reply reply;
  ScenarioStep step;
  std::string obstacle;   ///< If set, why it answers 501. Printable.
  bool is_vague = false;  ///< A condition could not be read, so it may match requests that are not its own.
};

}  // namespace hello::server::stubs
