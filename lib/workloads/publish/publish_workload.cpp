#include <fmt/format.h>

#include <atomic>

#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "http/client/fetch.hpp"
#include "notif/capabilities.hpp"
#include "notif/generator.hpp"
#include "notif/notification.hpp"
#include "workloads/common/http_workload.hpp"

namespace hello::load {
namespace {

using notif::Encoding;

/// Unlike an echo's payload, a notification changes at its start, so each request in flight holds a copy.
constexpr std::uint64_t kMostHeld = 4096 * kMiB;

/// Empty for `auto`.
std::optional<Encoding> parse_encoding(std::string_view text) {
  const std::size_t choice = parse_choice(text, {"json", "xml", "cbor", "auto"});
  return choice < notif::kEncodings.size() ? std::optional(notif::kEncodings[choice]) : std::nullopt;
}

constexpr Flag<parse_encoding> kEncoding{{"encoding", "json, xml or cbor. auto asks /capabilities.", "auto"}};

/// The URL's path is the prefix, unless someone has pasted the whole endpoint.
http::Url resource(http::Url url, std::string_view path) {
  std::string_view prefix = url.path_prefix();
  if (prefix.ends_with(notif::kRelayPath)) prefix.remove_suffix(notif::kRelayPath.size());
  url.set_path(fmt::format("{}{}", prefix, path));
  return url;
}

Encoding discover(const RequestBasis& basis, const http::Target& target) {
  http::ClientRequest request = basis.request("GET");
  request.target = resource(basis.url, notif::kCapabilitiesPath).target;
  request.method = "GET";
  // Some receivers compare the whole header with one media type.
  if (!request.headers.find("Accept")) request.headers.add("Accept", notif::MediaType{}.name());
  const http::FetchedResponse response = http::Fetcher(target, kMiB).fetch(request);

  const auto failure = [&](std::string_view cause, std::string_view advice) {
    return StartError(fmt::format("GET {} {}. {}", http::path_of(request.target), cause, advice));
  };
  constexpr std::string_view kSkipIt =
      "Check the URL's path, or skip discovery with --encoding=json, xml or cbor.";
  if (response.status == 400 && !target.settings.url.tls)
    throw failure("answered 400", fmt::format("If the port speaks HTTPS, write https://. {}", kSkipIt));
  if (response.status / 100 != 2) {
    throw failure(fmt::format("answered {}", response.status), response.status == 401 ? "Check --user."
                                                               : response.status == 403
                                                                   ? "Check --client_cert and --user."
                                                                   : kSkipIt);
  }
  try {
    const notif::EncodingSet listed = notif::read_capabilities(response.body);
    for (const Encoding encoding : notif::kEncodings) {
      if (listed.has(encoding)) return encoding;
    }
  } catch (const notif::Refusal& refusal) {
    throw failure(fmt::format("gave no capabilities document ({})", refusal.what()), kSkipIt);
  }
  throw failure("lists none of JSON, XML and CBOR", kSkipIt);
}

Encoding encoding_of_body(const GivenBody& body, std::optional<Encoding> given) {
  const std::optional<Encoding> named = notif::encoding_of_file(body.file);
  require(!named || !given || named == given,
          "--encoding and the extension of --body_file contradict each other: a file is sent unchanged");
  require(named || given, "--encoding is needed for a body, unless --body_file ends in .json, .xml or .cbor");
  return named ? *named : *given;
}

class PublishWorkload final : public HttpWorkload {
 public:
  explicit PublishWorkload(Planning& planning)
      : HttpWorkload(planning),
        encoding_(planning.arguments[kEncoding]),
        size_(planning.arguments.find(kPayloadSize)) {
    if (body_.bytes) {
      encoding_ = encoding_of_body(body_, encoding_);
      planning.body_size = body_.bytes->size();
    }
    // Bad usage is reported before anything is sent.
    for_flag(kPayloadSize.name, [&] { return notif::Generator(Encoding::kJson, size_); });
  }

  void get_ready(const http::Target& target) override {
    HttpWorkload::get_ready(target);
    if (!encoding_) encoding_ = discover(basis_, target);
    traits.settings["encoding"] = std::string(notif::name_of(*encoding_));
    generator_.emplace(*encoding_, size_);
    request_ = basis_.request("POST", notif::MediaType{*encoding_}.name());
    request_.target = resource(basis_.url, notif::kRelayPath).target;
    request_.body = body_.view();
    if (!body_.bytes) generated_size_ = notif::Generator(*generator_).next({}, 1).size();
  }

  std::unique_ptr<User> make_user(UserPlace) const override {
    if (held_ + generated_size_ > kMostHeld) {
      throw UsageError(
          fmt::format("--payload_size: the notifications in flight would take more than the limit of {}; "
                      "make them smaller, or use fewer connections",
                      format_size(kMostHeld)));
    }
    return std::make_unique<Publications>(*this);
  }

 private:
  class Publications final : public RequestUser<> {
   public:
    explicit Publications(const PublishWorkload& workload)
        : RequestUser(workload.basis_),
          workload_(workload),
          generator_(*workload.generator_),
          request_(workload.request_) {
      workload_.held_ += workload_.generated_size_;
    }
    ~Publications() override { workload_.held_ -= workload_.generated_size_; }

    PreparedRequest prepare(std::uint64_t number) override {
      if (!workload_.body_.bytes) {
        request_.body = http::Body(generator_.next(std::chrono::system_clock::now(), number + 1));
      }
      return {&request_, &workload_.expectation_};
    }

   private:
    const PublishWorkload& workload_;
    notif::Generator generator_;
    http::ClientRequest request_;
  };

  std::optional<Encoding> encoding_;  ///< Empty until the server has been asked.
  const std::optional<std::uint64_t> size_;
  std::optional<notif::Generator> generator_;
  http::ClientRequest request_;
  const Expectation expectation_ = checks_.expectation();
  std::uint64_t generated_size_ = 0;
  mutable std::atomic<std::uint64_t> held_ = 0;
};

}  // namespace

/// Posts https-notif notifications, after asking for the capabilities if the encoding is left open.
WorkloadKind publish_workload() {
  return {"publish", make_workload<PublishWorkload>, http_and_body_flags({kEncoding, kPayloadSize})};
}

}  // namespace hello::load
