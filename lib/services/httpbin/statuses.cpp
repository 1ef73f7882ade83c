#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/httpbin/handlers.hpp"

// /status and the redirects.

namespace hello::server::httpbin {
namespace {

/// Picks from `CODE[:WEIGHT],...`. It takes each choice with its share of the weight so far, which gives each
/// its share of the whole.
int pick_status(std::string_view choices, Random& random) {
  int picked = 0;
  double total = 0;
  while (!choices.empty()) {
    std::string_view choice = take_until(choices, ',');
    const std::string_view code = trim(take_until(choice, ':'));
    const std::uint64_t number = to_unsigned(code).value_or(0);
    if (number < 200 || number > 999)
      throw UsageError(fmt::format("Invalid status code: '{}' is not from 200 to 999", printable(code)));
    const double weight = choice.empty() ? 1 : to_double(trim(choice)).value_or(-1);
    if (weight < 0)
      throw UsageError(fmt::format("Invalid status code: '{}' is not a weight", printable(choice)));
    total += weight;
    if (random.fraction() * total < weight) picked = static_cast<int>(number);
  }
  if (picked == 0) throw UsageError("Invalid status code: every weight is zero");
  return picked;
}

void count_down(Call& call, bool is_absolute) {
  const std::uint64_t left = call.whole_segment(0);
  if (left == 0) throw UsageError("the number of redirects must be at least 1");
  const std::string path =
      left == 1 ? "/get" : fmt::format("/{}-redirect/{}", is_absolute ? "absolute" : "relative", left - 1);
  call.redirect(is_absolute ? call.base_url() + path : path);
}

}  // namespace

void status(Call& call) {
  http::Response& response = call.response;
  response.status = pick_status(call.segments[0], call.workspace.choices);
  switch (response.status) {
    case 301:
    case 302:
    case 303:
    case 305:
    case 307:
      return response.headers.add("Location", "/redirect/1");
    case 401:
      return response.headers.add("WWW-Authenticate", R"(Basic realm="Fake Realm")");
    case 407:
      return response.headers.add("Proxy-Authenticate", R"(Basic realm="Fake Realm")");
    case 402:
      response.storage = "Payment is required.\n";
      return call.send_stored(kPlainText);
    case 406:
      response.storage = R"({"message":"Client did not request a supported media type.",)"
                         R"("accept":["image/webp","image/svg+xml","image/jpeg","image/png","image/*"]})";
      return call.send_json();
    case 418:
      response.storage = "I'm a teapot.\n";
      return call.send_stored(kPlainText);
    default:
      return call.send_status(response.status);
  }
}

void redirect(Call& call) {
  count_down(call, iequals(call.args.find("absolute").value_or(""), "true"));
}

void relative_redirect(Call& call) {
  count_down(call, /*is_absolute=*/false);
}

void absolute_redirect(Call& call) {
  count_down(call, /*is_absolute=*/true);
}

void redirect_to(Call& call) {
  const auto url = call.args.find_in_any_case("url");
  if (!url) throw UsageError("?url is missing; it says where to redirect to");
  const auto asked = static_cast<int>(call.number_arg("status_code", 302, 0, 999));
  call.redirect(*url, asked >= 300 && asked < 400 ? asked : 302);
}

}  // namespace hello::server::httpbin
