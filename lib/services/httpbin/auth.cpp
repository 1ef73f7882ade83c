#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <span>

#include "base/text.hpp"
#include "services/httpbin/handlers.hpp"
#include "services/httpbin/json_values.hpp"

// The passwords here are in the path, for all to see. These routes test a client, and protect nothing.

namespace hello::server::httpbin {
namespace {

/// What follows the scheme in the Authorization header, if the header has that scheme.
std::optional<std::string_view> credentials(const Call& call, std::string_view scheme) {
  std::string_view value = call.request.headers.find("Authorization").value_or("");
  if (!iequals(take_until(value, ' '), scheme)) return std::nullopt;
  return trim(value);
}

void send_authenticated(Call& call, std::string_view member, std::string_view value) {
  std::string& out = call.response.storage;
  out.append(R"({"authenticated":true,")").append(member).append("\":");
  append_string(out, value);
  out += "}\n";
  call.send_json();
}

bool has_basic_credentials(const Call& call) {
  return from_base64(credentials(call, "Basic").value_or("")) == call.segments[0] + ':' + call.segments[1];
}

std::string digest_of(std::string_view algorithm, std::string_view text) {
  const EVP_MD* hash = algorithm == "SHA-256"   ? EVP_sha256()
                       : algorithm == "SHA-512" ? EVP_sha512()
                                                : EVP_md5();
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(text.data(), text.size(), digest, &size, hash, nullptr) != 1)
    throw HttpError{501, fmt::format("this machine's OpenSSL does not offer {}", algorithm)};
  return fmt::format("{:02x}", fmt::join(std::span(digest, size), ""));
}

/// /digest-auth/QOP/USER/PASSWORD[/ALGORITHM[/STALE_AFTER]]. As in httpbin, the server keeps no state:
/// cookies count how often a nonce may still be used, and name the last one that was refused.
class DigestAuth {
 public:
  explicit DigestAuth(Call& call)
      : call_(call), cookies_(call.workspace.fields), given_(call.workspace.files) {
    const std::vector<std::string>& segments = call.segments;
    if (segments[0] == "auth" || segments[0] == "auth-int") qop_ = segments[0];
    if (segments.size() > 3 && (segments[3] == "SHA-256" || segments[3] == "SHA-512"))
      algorithm_ = segments[3];
    if (segments.size() > 4) stale_after_ = segments[4];
    cookies_.read_cookies(call.request.headers);
    given_.read_parameters(credentials(call, "Digest").value_or(""), ',');
  }

  void serve() {
    const std::string flag = to_lower(call_.args.find("require-cookie").value_or(""));
    const bool needs_cookie = flag == "1" || flag == "t" || flag == "true";
    const auto uses_left = cookies_.find("stale_after");
    if (given("response").empty() || given("nonce").empty() || (needs_cookie && cookies_.size() == 0)) {
      challenge(/*is_stale=*/false);
    } else if (needs_cookie && cookies_.find("fake") != "fake_value") {
      call_.response.status = 403;
      call_.response.storage = "{\"errors\":[\"missing cookie set on challenge\"]}\n";
      call_.send_json();
    } else if (const bool is_stale = cookies_.find("last_nonce") == given("nonce") || uses_left == "0";
               is_stale || !is_correct()) {
      challenge(is_stale);
      call_.set_cookie("last_nonce", given("nonce"));
    } else {
      send_authenticated(call_, "user", call_.segments[1]);
      const auto count = to_unsigned(uses_left.value_or(""));
      if (uses_left) call_.set_cookie("stale_after", count ? std::to_string(*count - 1) : "never");
    }
    call_.set_cookie("fake", "fake_value");
  }

 private:
  std::string_view given(std::string_view name) const { return given_.find_in_any_case(name).value_or(""); }
  std::string hash(std::string_view text) const { return digest_of(algorithm_, text); }

  void challenge(bool is_stale) {
    call_.add_header(
        "WWW-Authenticate",
        fmt::format(R"(Digest realm="Fake Realm", nonce="{}", qop="{}", opaque="{}", algorithm={}, stale={})",
                    call_.random_hex(), qop_, call_.random_hex(), algorithm_, is_stale ? "TRUE" : "FALSE"));
    call_.set_cookie("stale_after", stale_after_);
    call_.send_status(401);
  }

  /// RFC 7616, section 3.4.1.
  bool is_correct() const {
    const http::Request& request = call_.request;
    const std::string_view qop = given("qop");
    const std::string secret =
        hash(fmt::format("{}:{}:{}", call_.segments[1], given("realm"), call_.segments[2]));
    std::string action = fmt::format("{}:{}{}{}", request.method, request.path,
                                     request.query.empty() ? "" : "?", request.query);
    if (qop == "auth-int") action += ':' + hash(request.body);
    const std::string counter =
        qop.empty() ? "" : fmt::format("{}:{}:{}:", given("nc"), given("cnonce"), qop);
    return given("response") ==
           hash(fmt::format("{}:{}:{}{}", secret, given("nonce"), counter, hash(action)));
  }

  Call& call_;
  Fields& cookies_;
  Fields& given_;
  std::string_view qop_ = "auth, auth-int";
  std::string_view algorithm_ = "MD5";
  std::string_view stale_after_ = "never";
};

}  // namespace

void basic_auth(Call& call) {
  if (has_basic_credentials(call)) return send_authenticated(call, "user", call.segments[0]);
  call.response.status = 401;
  call.response.headers.add("WWW-Authenticate", R"(Basic realm="Fake Realm")");
}

void hidden_basic_auth(Call& call) {
  if (has_basic_credentials(call)) return send_authenticated(call, "user", call.segments[0]);
  call.send_status(404);
}

void bearer(Call& call) {
  const std::string_view token = credentials(call, "Bearer").value_or("");
  if (!token.empty()) return send_authenticated(call, "token", token);
  call.response.headers.add("WWW-Authenticate", "Bearer");
  call.send_status(401);
}

void digest_auth(Call& call) {
  DigestAuth(call).serve();
}

}  // namespace hello::server::httpbin
