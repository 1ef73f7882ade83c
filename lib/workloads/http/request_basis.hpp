#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"
#include "http/client/call.hpp"
#include "workloads/http/origins.hpp"

namespace hello::load {

class Transcript;

/// What a user's client does besides sending a request and reading its response.
struct BrowserSettings {
  bool keeps_cookies = false;
  bool follows_redirects = false;
  bool decodes = false;  ///< It asks for compressed bodies, and decodes them.

  bool any() const { return keeps_cookies || follows_redirects || decodes; }
};

/// What all the requests of a workload start from.
struct RequestBasis {
  http::Url url;
  std::string method;  ///< Empty for the workload's own.
  http::Headers headers;
  http::BodyFraming framing = http::BodyFraming::kUsual;
  BrowserSettings browser;
  Origins origins{url};                 ///< Each has the session's channel of the same number.
  std::vector<std::string> secrets;     ///< Struck out of whatever a server sends back.
  Transcript* transcript = nullptr;     ///< If set, it is told all that the one user does.
  std::optional<double> sampled_share;  ///< If set, each request begins a trace.

  /// A request without a body. The user's method and headers win over the arguments.
  http::ClientRequest request(std::string_view usual_method, std::string_view content_type = {}) const {
    http::ClientRequest request{method.empty() ? std::string(usual_method) : method, url.target};
    request.framing = framing;
    request.headers.add("Host", headers.find("Host").value_or(url.authority()));
    for (const auto [name, value] : headers) {
      if (!iequals(name, "Host")) request.headers.add(name, value);
    }
    if (!content_type.empty() && !headers.find("Content-Type"))
      request.headers.add("Content-Type", content_type);
    return request;
  }
};

}  // namespace hello::load
